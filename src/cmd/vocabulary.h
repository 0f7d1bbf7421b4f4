/* Every key that a record can have. See base/keys.h. */
#ifndef GEMMFAULT_CMD_VOCABULARY_H
#define GEMMFAULT_CMD_VOCABULARY_H

/* Set by the tests, to have the keys checked. */
#define CHECK_KEYS_VARIABLE "GEMMFAULT_CHECK_KEYS"

void vocabulary_declare(void);

#endif
