#include "sys/bare/lines.h"

#include <unistd.h>

bool next_line(struct reader *reader)
{
    size_t length = 0;
    for (;;) {
        if (reader->at == reader->filled) {
            const ssize_t got = read(reader->file, reader->buffer, sizeof reader->buffer);
            if (got <= 0)
                return false;
            reader->at = 0;
            reader->filled = (size_t)got;
        }
        const char letter = reader->buffer[reader->at++];
        if (letter == '\n')
            break;
        if (length + 1 < sizeof reader->line)
            reader->line[length++] = letter;
    }
    reader->line[length] = '\0';
    return true;
}
