/* Names the filter that crashes, or that ends the process. */
#ifndef WEIR_SCHEDULER_CRASH_H
#define WEIR_SCHEDULER_CRASH_H

/* Every thread that calls filters brackets its work with these; they nest. Outside the brackets of
 * all threads, the process has its own signal handlers back. */
void crash_watch(void);
void crash_unwatch(void);

/* Sets what is called after the message; see weir_options. */
void crash_then_call(void (*call)(void));

#endif
