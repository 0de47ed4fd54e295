#include "base/table.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "base/time.h"

enum { HEADER_SEARCH_ROWS = 50 };

static const char formula_starts[] = "=+-@\t\r";

struct Table {
    char *name;
    GBytes *bytes;
    const char *next, *end; /* what is left to parse */
    struct csv_parser parser;
    size_t line;
    char separator;
    GStrv header;
    size_t column_count;

    GString *row;                /* the fields, each ending in a NUL */
    ARRAY(size_t) field_offsets; /* into row */
    bool row_complete;
    const char *fault; /* why reading stopped early */

    char last_time_text[40]; /* rows come in runs of one time, and parsing it is the main cost */
    double last_time_s;
};

static void start_over(Table *table, char separator)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(table->bytes, &size);
    table->next = size ? text : "";
    table->end = table->next + size;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        table->next += 3;
    table->line = 0;
    table->fault = NULL;
    table->separator = separator;
    csv_free(&table->parser);
    csv_init(&table->parser, CSV_STRICT_FINI);
    csv_set_delim(&table->parser, (unsigned char)separator);
}

Table *table_from_bytes(const char *name, GBytes *bytes)
{
    Table *table = g_new0(Table, 1);
    table->name = g_strdup(name);
    table->bytes = g_bytes_ref(bytes);
    table->row = g_string_new(NULL);
    start_over(table, ',');
    return table;
}

Table *table_open(const char *path, Error *error)
{
    g_autoptr(GBytes) bytes = file_read(path, TABLE_MAX_BYTES, error);
    return bytes ? table_from_bytes(path, bytes) : NULL;
}

void table_free(Table *table)
{
    if (!table)
        return;
    csv_free(&table->parser);
    ARRAY_CLEAR(&table->field_offsets);
    g_string_free(table->row, true);
    g_strfreev(table->header);
    g_bytes_unref(table->bytes);
    g_free(table->name);
    g_free(table);
}

static void on_field(void *field, size_t length, void *context)
{
    Table *table = context;
    const char *text = length ? field : "";
    if (!g_utf8_validate_len(text, length, NULL))
        table->fault = "not UTF-8 text; save the file as CSV UTF-8";
    /* Undoes table_write_text. */
    if (length > 1 && text[0] == '\'' && strchr(formula_starts, text[1])) {
        text++;
        length--;
    }
    ARRAY_PUSH(&table->field_offsets, table->row->len);
    g_string_append_len(table->row, text, (gssize)length);
    g_string_append_c(table->row, '\0');
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((Table *)context)->row_complete = true;
}

static size_t line_length(const char *start, const char *end)
{
    const char *c = start;
    while (c < end && *c != '\n' && *c != '\r')
        c++;
    if (c + 1 < end && c[0] == '\r' && c[1] == '\n')
        c++;
    return (size_t)(c - start) + (c < end);
}

static bool read_row(Table *table)
{
    g_string_truncate(table->row, 0);
    table->field_offsets.count = 0;
    table->row_complete = false;
    while (!table->row_complete && table->next < table->end) {
        size_t length = line_length(table->next, table->end);
        csv_parse(&table->parser, table->next, length, on_field, on_row, table);
        table->next += length;
        table->line++;
    }
    if (!table->row_complete && csv_fini(&table->parser, on_field, on_row, table) != 0)
        table->fault = "a quoted field is never closed";
    return table->row_complete && !table->fault;
}

static bool has_text_from(const Table *table, size_t first_column)
{
    for (size_t i = first_column; i < table->field_offsets.count; i++)
        if (*table_text(table, (int)i))
            return true;
    return false;
}

bool table_next(Table *table)
{
    while (read_row(table)) {
        if (table->column_count && has_text_from(table, table->column_count)) {
            table->fault = "more fields than the header has columns";
            return false;
        }
        if (has_text_from(table, 0))
            return true;
    }
    return false;
}

bool table_finish(const Table *table, Error *error)
{
    return !table->fault || table_fail(table, error, "%s", table->fault);
}

static bool adopt_as_header(Table *table, const char *const *names)
{
    g_strfreev(table->header);
    table->header = g_new0(char *, table->field_offsets.count + 1);
    for (size_t i = 0; i < table->field_offsets.count; i++)
        table->header[i] = g_strstrip(g_strdup(table_text(table, (int)i)));
    for (; *names; names++)
        if (table_column(table, *names) < 0)
            return false;
    table->column_count = table->field_offsets.count;
    return true;
}

bool table_find_header(Table *table, const char *const *names, Error *error)
{
    table->column_count = 0;
    for (const char *separator = ";\t|,"; *separator; separator++) {
        start_over(table, *separator);
        for (int row = 0; row < HEADER_SEARCH_ROWS && table_next(table); row++)
            if (table->field_offsets.count > 1 && adopt_as_header(table, names))
                return true;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return table_finish(table, error) &&
           error_set(error, "%s: found no header row with the columns %s", table->name, list);
}

int table_column(const Table *table, const char *name)
{
    for (int i = 0; table->header && table->header[i]; i++)
        if (g_ascii_strcasecmp(table->header[i], name) == 0)
            return i;
    return -1;
}

const char *table_text(const Table *table, int column)
{
    if (column < 0 || (size_t)column >= table->field_offsets.count)
        return "";
    return table->row->str + table->field_offsets.items[column];
}

static bool fail_field(const Table *table, int column, const char *expected, Error *error)
{
    return table_fail(table, error, "%s \"%.60s\" is not %s",
                      column < 0 ? "the field" : table->header[column], table_text(table, column),
                      expected);
}

bool table_number(const Table *table, int column, double *value, Error *error)
{
    char text[64];
    bool fits = g_strlcpy(text, table_text(table, column), sizeof text) < sizeof text;
    /* Spreadsheets separate with semicolons where the comma is the decimal mark. */
    if (table->separator == ';')
        g_strdelimit(text, ",", '.');
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    return (fits && end != text && !*end && isfinite(*value)) ||
           fail_field(table, column, "a number", error);
}

bool table_time(Table *table, int column, GTimeZone *zone, double *time_s, Error *error)
{
    const char *text = table_text(table, column);
    if (!*text || strcmp(text, table->last_time_text) != 0) {
        if (!time_parse(text, zone, &table->last_time_s))
            return fail_field(table, column, "a time such as 2026-06-15T10:00:00Z", error);
        g_strlcpy(table->last_time_text, text, sizeof table->last_time_text);
    }
    *time_s = table->last_time_s;
    return true;
}

bool table_locate(const Table *table, Error *error)
{
    return error_prefix(error, "%s, line %zu", table->name, table->line);
}

void table_write_text(FILE *output, const char *text)
{
    g_autofree char *guarded =
        *text && strchr(formula_starts, *text) ? g_strconcat("'", text, NULL) : NULL;
    const char *field = guarded ? guarded : text;
    if (strpbrk(field, ",;\"\t\r\n"))
        csv_fwrite(output, field, strlen(field));
    else
        fputs(field, output);
}
