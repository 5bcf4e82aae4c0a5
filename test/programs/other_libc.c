// Uses what the agent replaces, for building against a libc that is not the agent's.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void* allocate(void* unused) {
  void* memory = unused;
  return posix_memalign(&memory, 4096, 100) == 0 ? realloc(memory, 200) : NULL;
}

int main(int count, char** arguments) {
  pthread_t thread;
  void* memory = NULL;
  sigset_t mask;
  sigemptyset(&mask);
  if (pthread_create(&thread, NULL, allocate, NULL) != 0 || pthread_join(thread, &memory) != 0 ||
      memory == NULL || pthread_sigmask(SIG_BLOCK, &mask, NULL) != 0)
    return 1;
  free(memory);
  puts("started");
  fflush(stdout);
  return count > 1 ? execvp(arguments[1], arguments + 1) : 0;
}
