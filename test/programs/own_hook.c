/* A main that installs a GC hook of its own, and prints how often it ran. */
#include <Rts.h>
#include <stdio.h>
#include <stdlib.h>

extern StgClosure ZCMain_main_closure;
static long calls;

static void count(const struct GCDetails_* details) { calls += details != NULL; }
static void report(void) { printf("hook ran %ld times\n", calls); }

int main(int argc, char** argv) {
  RtsConfig config = defaultRtsConfig;
  config.gcDoneHook = count;
  atexit(report);
  hs_main(argc, argv, &ZCMain_main_closure, config);
}
