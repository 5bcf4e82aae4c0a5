// A C program whose threads are older than its Haskell runtime. One calls Haskell, and one never
// does. With LIBRARY defined, a third thread loads the runtime from that file and then ends.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static long (*work)(long);
static pthread_barrier_t started;
static volatile long sink;

static int has_time_left(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec == 0 && used.tv_nsec < 400000000;
}

#ifdef LIBRARY
static void* start_runtime(void* unused) {
  void* library = dlopen(LIBRARY, RTLD_NOW);
  ((void (*)(void*, void*))dlsym(library, "hs_init"))(NULL, NULL);
  work = (long (*)(long))dlsym(library, "embeddedWork");
  return unused;
}
#else
void hs_init(void*, void*);
long embeddedWork(long);

static void* start_runtime(void* unused) {
  hs_init(NULL, NULL);
  work = embeddedWork;
  return unused;
}
#endif

void* only_c(void* unused) {
  pthread_barrier_wait(&started);
  while (has_time_left()) {
    for (long i = 0; i < 1000000; ++i) sink += i;
  }
  return unused;
}

int main(void) {
  pthread_t other, starter;
  pthread_barrier_init(&started, NULL, 2);
  pthread_create(&other, NULL, only_c, NULL);
  pthread_create(&starter, NULL, start_runtime, NULL);
  pthread_join(starter, NULL);
  pthread_barrier_wait(&started);
  while (has_time_left()) work(10000);
  pthread_join(other, NULL);
  fprintf(stderr, "cpu_ns %ld\n", clock() * 1000);
}
