/* What the parts of the HTML format share. html.css has their looks, and html.js what they do. */
#ifndef GEMMFAULT_OUTPUT_HTML_H
#define GEMMFAULT_OUTPUT_HTML_H

#include "output/format.h"

/* `before` and `after` are markup, and `text` is anyone's. */
void html_element(FILE *stream, const char *before, const char *text, const char *after);

/* html_pictures.c */

void html_series(FILE *stream, const json_t *series);
void html_flame(FILE *stream, const json_t *stacks);

#endif
