/* Amounts that depend on the try or on an input's size. */
#include "analysis/directives/expression.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/directives/directive_text.h"
#include "analysis/directives/layout.h"

bool asks_for_retries(const struct resource_request *request)
{
    return request->first_memory_bytes > 0 && is_known(request->memory_bytes);
}

static bool has_formula(const struct resource_request *request)
{
    return request->memory_formula.factor > 0 || request->first_memory_formula.factor > 0 ||
           request->wall_formula.factor > 0;
}

bool uses_formula(const struct resource_request *request)
{
    return has_formula(request) && is_variable_name(request->scale_tag);
}

static bool knows_size(const struct language *language, const struct resource_request *request)
{
    return language->own_tag && strcmp(language->own_tag, request->scale_tag) == 0;
}

void print_note_on_size(const struct language *language, const char *lead,
                        const struct resource_request *request, FILE *out)
{
    if (uses_formula(request) && !knows_size(language, request))
        fprintf(out, "%sThe formula's `%s` must be %s.\n", lead, request->scale_tag,
                language->source);
    else if (has_formula(request) && !uses_formula(request))
        fprintf(out, "%sNo variable can have the tag's name, so this is for every size seen.\n",
                lead);
}

void print_note_on_constants(const char *lead, const struct resource_request *request, FILE *out)
{
    if (asks_for_retries(request) && request->first_memory_bytes < request->memory_bytes)
        fprintf(out, "%sA retry here cannot ask for more memory, so this is the full amount.\n",
                lead);
    if (has_formula(request))
        fprintf(out, "%sThis is for every size seen so far. For one size, add --at.\n", lead);
}

static double round_up_to_four_digits(double number)
{
    double step = pow(10, floor(log10(number)) - 3);
    return ceil(number / step) * step;
}

static struct expression amount(const struct language *language,
                                const struct resource_request *request,
                                const struct formula *formula, int64_t constant, int64_t unit)
{
    struct expression result;
    if (!uses_formula(request) || formula->factor <= 0) {
        TEXT_FORMAT(result.text, "%" PRId64, in_units(constant, unit));
        return result;
    }
    char size[160], power[200];
    TEXT_FORMAT(size, "%s%s%s", language->before_tag, request->scale_tag, language->after_tag);
    if (knows_size(language, request))
        TEXT_COPY(size, language->own_size);
    TEXT_FORMAT(power, "%s(%s, %.10g)", language->power, size, formula->exponent);
    /* The system rounds the sum down, so the base has one more. */
    TEXT_FORMAT(result.text, "%s(%.0f + %.10g * %s)", language->round_down,
                ceil(formula->base / (double)unit) + 1,
                round_up_to_four_digits(formula->factor / (double)unit),
                formula->exponent == 1 ? size : power);
    return result;
}

struct expression memory_expression(const struct language *language,
                                    const struct resource_request *request, int64_t unit)
{
    return amount(language, request, &request->memory_formula, request->memory_bytes, unit);
}

struct expression first_memory_expression(const struct language *language,
                                          const struct resource_request *request, int64_t unit)
{
    return amount(language, request, &request->first_memory_formula, request->first_memory_bytes,
                  unit);
}

struct expression wall_expression(const struct language *language,
                                  const struct resource_request *request, int64_t unit)
{
    return amount(language, request, &request->wall_formula, request->wall_ms, unit);
}
