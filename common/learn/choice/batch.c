#include "learn/choice/batch.h"

#include <math.h>
#include <string.h>

static void append(Floats *list, const float *values, size_t count)
{
    ARRAY_RESERVE(list, list->count + count);
    memcpy(list->items + list->count, values, count * sizeof *values);
    list->count += count;
}

static void pick(Picks *picks, size_t row, size_t source, float weight)
{
    if (source != SITE_NONE)
        ARRAY_PUSH(picks, (Pick){(uint32_t)row, (uint32_t)source, weight});
}

static void add_option(ChoiceBatch *batch, const ChoiceOption *option)
{
    size_t row = batch->shifts.count;
    append(&batch->option_features, option->features, OPTION_FEATURES);
    ARRAY_PUSH(&batch->shifts, option->shift);
    ARRAY_PUSH(&batch->option_profiles, option->profile);
    pick(&batch->owners, row, batch->decisions.count, 1);
    pick(&batch->profiles, row, option->profile, 1);
    pick(&batch->nodes, row, option->place, 1);
}

void choice_batch_add(ChoiceBatch *batch, Decision decision, const ChoiceOption *options)
{
    const ChoiceSituation *situation = &decision.situation;
    size_t row = batch->decisions.count;
    append(&batch->situation_features, situation->features, SITUATION_FEATURES);
    pick(&batch->here, row, situation->here, 1);
    pick(&batch->here_nodes, row, situation->place, 1);
    pick(&batch->previous, row, situation->previous, 1);
    for (size_t i = 0; i < situation->seen_count; i++)
        pick(&batch->seen, row, situation->seen[i], 1 / sqrtf((float)situation->seen_count));

    decision.first_option = (uint32_t)batch->shifts.count;
    for (size_t i = 0; i < decision.option_count; i++)
        add_option(batch, &options[i]);
    ARRAY_PUSH(&batch->decisions, decision);
}

#define EACH_LIST(APPLY, batch)                                                                    \
    (APPLY(&(batch)->decisions), APPLY(&(batch)->situation_features),                              \
     APPLY(&(batch)->option_features), APPLY(&(batch)->shifts), APPLY(&(batch)->option_profiles),  \
     APPLY(&(batch)->here), APPLY(&(batch)->here_nodes), APPLY(&(batch)->previous),                \
     APPLY(&(batch)->seen), APPLY(&(batch)->owners), APPLY(&(batch)->profiles),                    \
     APPLY(&(batch)->nodes))
#define EMPTY(list) ((list)->count = 0)

void choice_batch_reset(ChoiceBatch *batch)
{
    EACH_LIST(EMPTY, batch);
}

void choice_batch_clear(ChoiceBatch *batch)
{
    EACH_LIST(ARRAY_CLEAR, batch);
}
