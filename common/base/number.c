#include "base/number.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* Up to 15 digits and their power of ten are both exact, so one division rounds as strtod does. */
static bool parse_short(const char *text, double *number)
{
    int64_t digits = 0, scale = 1;
    int count = 0;
    bool fraction = false;
    for (const char *c = text + (*text == '-'); *c; c++) {
        if (*c == '.' && !fraction) {
            fraction = true;
        } else if (*c >= '0' && *c <= '9' && ++count <= 15) {
            digits = digits * 10 + (*c - '0');
            scale *= fraction ? 10 : 1;
        } else {
            return false;
        }
    }
    *number = (double)(*text == '-' ? -digits : digits) / (double)scale;
    return count > 0;
}

bool number_parse(const char *text, double *number)
{
    if (parse_short(text, number))
        return true;
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*number) && !strpbrk(text, "xX");
}

bool number_is_missing(const char *text)
{
    static const char *const words[] = {
        "",    "-",    "--",   "?",   "\u2013",  "\u2014",    "na",      "n/a",        "#n/a",
        "nan", "null", "none", "\\n", "missing", "undefined", "unknown", "unavailable"};
    for (size_t i = 0; i < G_N_ELEMENTS(words) && !g_ascii_isdigit(*text); i++)
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

void number_write_rounded(FILE *output, const char *before, double number)
{
    while (*before)
        putc_unlocked(*before++, output);
    if (!(fabs(number) < 1e9)) {
        fprintf(output, "%.2f", number);
        return;
    }
    uint64_t hundredths = (uint64_t)(fabs(number) * 100 + 0.5);
    if (number < 0 && hundredths)
        putc_unlocked('-', output);
    char digits[16];
    int count = 0;
    for (; hundredths || count < 3; hundredths /= 10)
        digits[count++] = (char)('0' + hundredths % 10);
    while (count--) {
        putc_unlocked(digits[count], output);
        if (count == 2)
            putc_unlocked('.', output);
    }
}
