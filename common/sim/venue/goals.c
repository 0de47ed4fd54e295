#include "sim/venue/goals.h"

#include <math.h>

#include "sim/venue/agent.h"

/* Goals are drawn by rejection, and by going through the options if that many tries fail. */
enum { TRIES = 12 };

/* One agent's draw. */
typedef struct {
    Random dice;
    Lottery lottery;
    SeenPlaces seen;
    uint16_t at;
} Draw;

static float acceptance_of(const Draw *draw, const Conditions *conditions, uint16_t place)
{
    bool returning = ((draw->seen & seen_bit(place)) != 0) & (place != draw->at);
    const float factors[] = {1, conditions->ways->return_factor};
    return conditions->acceptance[place] * factors[returning];
}

/* Someone who is lost keeps their mind: to leave if they were leaving, and else to go on. */
static Draw decide_on_leaving(Course *course, Past *past, const Conditions *conditions, float now_s)
{
    const Ways *ways = conditions->ways;
    const WaySituation *situation =
        &ways->situations[course->lost ? course->at : course->situation];
    Random dice = agent_dice(past);
    size_t progress = leave_progress(&ways->leaving, past->seen_count, now_s - past->entered_s);
    float odds =
        situation->leave_odds * conditions->leave_factor * ways->leaving.by_progress[progress];
    bool had_enough = (uniform_float(&dice) * (1 + odds) < odds) & !course->lost;
    course->leaving =
        course->leaving | (now_s >= conditions->closes_s) | !(odds < INFINITY) | had_enough;
    past->origin = course->at;
    course->on_foot = course->lost = false;
    const Lottery lotteries[] = {situation->onward, situation->exits};
    return (Draw){dice, lotteries[course->leaving], past->seen, course->at};
}

static bool try_goal(Course *course, const Conditions *conditions, Draw *draw)
{
    course->goal = lots_draw(&conditions->ways->lots, draw->lottery, &draw->dice);
    return (uniform_float(&draw->dice) < acceptance_of(draw, conditions, course->goal)) |
           (draw->lottery.lot_count == 1);
}

static void go_through_options(Course *course, const Conditions *conditions, Draw *draw)
{
    const Lots *lots = &conditions->ways->lots;
    const Lot *columns = lots->columns.items + draw->lottery.first_lot;
    const float *weights = lots->weights.items + draw->lottery.first_lot;
    float left = 0;
    for (size_t i = 0; i < draw->lottery.lot_count; i++)
        left += weights[i] * acceptance_of(draw, conditions, columns[i].own);
    left *= uniform_float(&draw->dice);
    size_t chosen = 0;
    for (; chosen + 1 < draw->lottery.lot_count; chosen++) {
        left -= weights[chosen] * acceptance_of(draw, conditions, columns[chosen].own);
        if (left < 0)
            break;
    }
    course->goal = columns[chosen].own;
}

void goals_choose(Agents batch, const Shortlist *list, const Conditions *conditions)
{
    Draw draws[BATCH_AGENTS];
    Shortlist undecided;
    undecided.count = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t index = list->items[i];
        draws[index] = decide_on_leaving(&batch.courses[index], &batch.pasts[index], conditions,
                                         batch.due_s[index]);
        shortlist_add_if(&undecided, index, true);
    }
    for (int tries = 0; tries < TRIES && undecided.count; tries++) {
        size_t count = shortlist_take(&undecided);
        for (size_t i = 0; i < count; i++) {
            size_t index = undecided.items[i];
            shortlist_add_if(&undecided, index,
                             !try_goal(&batch.courses[index], conditions, &draws[index]));
        }
    }
    for (size_t i = 0; i < undecided.count; i++)
        go_through_options(&batch.courses[undecided.items[i]], conditions,
                           &draws[undecided.items[i]]);
}
