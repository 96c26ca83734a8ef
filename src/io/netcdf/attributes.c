/* Reading netCDF attributes, including numbers that are stored as text. */
#include "io/netcdf/attributes.h"

#include "core/text.h"
#include "io/stream/number.h"

#include <strings.h>

static int id_of(const weft_variable *variable) {
    return variable ? variable->id : NC_GLOBAL;
}

static bool inquire(const weft_netcdf *file, const weft_variable *v, const char *name,
                    nc_type *type, size_t *length) {
    return WEFT_NC(file, inq_att, file->id, id_of(v), name, type, length) == NC_NOERR;
}

/* Joins several strings with blanks. Returns false if they do not fit. */
static bool get_text(const weft_netcdf *file, const weft_variable *v, const char *name,
                     nc_type type, size_t length, char *text) {
    char *strings[WEFT_MAX_ATTRIBUTE_NUMBERS];
    if (type == NC_CHAR)
        return length < WEFT_ATTRIBUTE_BYTES &&
               WEFT_NC(file, get_att_text, file->id, id_of(v), name, text) == NC_NOERR;
    if (type != NC_STRING || length > WEFT_MAX_ATTRIBUTE_NUMBERS ||
        WEFT_NC(file, get_att_string, file->id, id_of(v), name, strings) != NC_NOERR)
        return false;
    for (size_t i = 0; i < length; i++)
        weft_append(text, WEFT_ATTRIBUTE_BYTES, "%s%s", i ? " " : "", strings[i] ? strings[i] : "");
    WEFT_NC(file, free_string, length, strings);
    return strlen(text) < WEFT_ATTRIBUTE_BYTES - 1;
}

weft_attribute_text weft_netcdf_text(const weft_netcdf *file, const weft_variable *v,
                                     const char *name) {
    weft_attribute_text found = {""};
    nc_type type;
    size_t length;
    if (inquire(file, v, name, &type, &length))
        get_text(file, v, name, type, length, found.text);
    return found;
}

bool weft_netcdf_is_in_degrees(const weft_netcdf *file, const weft_variable *variable) {
    return strncasecmp(weft_netcdf_text(file, variable, "units").text, "deg", 3) == 0;
}

/* Takes lists as Python and ncdump print them, such as "[150, 350]" and "-9999.f". Where any count
 * would do, "-999,9" is refused, since it may be one number or two. */
static bool parse_list(const weft_number_reader *reader, const char *at, int wanted,
                       weft_attribute_numbers *numbers) {
    static const char gaps[] = " \t\r\n,;[]()";
    for (at += strspn(at, gaps); *at; at += strspn(at, gaps)) {
        if (numbers->count == WEFT_MAX_ATTRIBUTE_NUMBERS)
            return false;
        const char *end = weft_read_real(reader, at, '.', &numbers->values[numbers->count++]);
        if (!end || (!wanted && end == weft_skip_digits(at + (*at == '-')) && *end == ',' &&
                     weft_is_digit(end[1])))
            return false;
        at = end + (*end && strchr("fFdDsSbBlL", *end));
        if (*at && !strchr(gaps, *at))
            return false;
    }
    return true;
}

static weft_status parse_text(const char *label, const char *text, int wanted,
                              weft_attribute_numbers *numbers) {
    weft_number_reader reader;
    WEFT_TRY(weft_number_reader_open(&reader));
    bool is_list = parse_list(&reader, text, wanted, numbers);
    weft_number_reader_close(&reader);
    numbers->type = NC_CHAR;
    return is_list
               ? WEFT_OK
               : WEFT_FAIL(WEFT_ERR_FORMAT, "%s is the text '%.60s', not a number", label, text);
}

static weft_status get_numbers(const weft_netcdf *file, const weft_variable *v, const char *name,
                               const char *label, int wanted, weft_attribute_numbers *numbers) {
    weft_attribute_text found = {""};
    size_t length;
    if (!inquire(file, v, name, &numbers->type, &length))
        return WEFT_OK;
    if (numbers->type == NC_CHAR || numbers->type == NC_STRING)
        return get_text(file, v, name, numbers->type, length, found.text)
                   ? parse_text(label, found.text, wanted, numbers)
                   : WEFT_FAIL(WEFT_ERR_FORMAT, "%s is a long text, not a number", label);
    if (length > WEFT_MAX_ATTRIBUTE_NUMBERS)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "%s has %zu values, and at most %d are read", label,
                         length, WEFT_MAX_ATTRIBUTE_NUMBERS);
    numbers->count = (int)length;
    return weft_netcdf_check(
        file, WEFT_NC(file, get_att_double, file->id, id_of(v), name, numbers->values), "read",
        label);
}

weft_status weft_netcdf_numbers(const weft_netcdf *file, const weft_variable *v, const char *name,
                                int wanted, weft_attribute_numbers *numbers) {
    char label[2 * NC_MAX_NAME];
    snprintf(label, sizeof label, "%s%s", v ? v->name : "the global attribute ", v ? ":" : "");
    weft_append(label, sizeof label, "%s", name);
    *numbers = (weft_attribute_numbers){0};
    WEFT_TRY(get_numbers(file, v, name, label, wanted, numbers));
    if (wanted && numbers->count && numbers->count != wanted)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s should have %d number%s, but has %d", label, wanted,
                         wanted == 1 ? "" : "s", numbers->count);
    return WEFT_OK;
}

weft_status weft_netcdf_number(const weft_netcdf *file, const weft_variable *v, const char *name,
                               double *value) {
    weft_attribute_numbers numbers;
    WEFT_TRY(weft_netcdf_numbers(file, v, name, 1, &numbers));
    *value = numbers.count ? numbers.values[0] : *value;
    return WEFT_OK;
}
