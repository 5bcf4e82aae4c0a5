/* What C code in a Haskell program may do, and recording must not disturb. */
#include <Rts.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The allocation has the size of the RTS's event buffers. */
void fork_twice(void) {
  if (fork() == 0) {
    volatile char* memory = malloc(2 << 20);
    memory[0] = 7;
    if (fork() == 0) dprintf(STDOUT_FILENO, "%d\n", memory[0]);
    wait(NULL);
    _exit(0);
  }
  wait(NULL);
}

static void tell_stack(int signal) {
  stack_t stack;
  sigaltstack(NULL, &stack);
  dprintf(STDOUT_FILENO, "%d %d\n", signal, (stack.ss_flags & SS_ONSTACK) != 0);
}

/* As Go's runtime does. */
void signal_on_own_stack(void) {
  static char room[64 << 10];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
  sigaction(SIGURG, &(struct sigaction){.sa_handler = tell_stack, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGURG);
}

void start_own_log(void) { dprintf(STDOUT_FILENO, "%d\n", startEventLogging(&FileEventLogWriter)); }
