/* Marks the few symbols of a preloaded library that the program around it can see. */
#ifndef GEMMFAULT_PRELOAD_EXPORTED_H
#define GEMMFAULT_PRELOAD_EXPORTED_H

#define EXPORTED __attribute__((visibility("default")))

#endif
