#include "base/blocks.h"

void blocks_reset(Blocks *blocks, size_t members)
{
    blocks->members = members;
    blocks->values.count = 0;
    blocks->blocks.count = 0;
    blocks->readings.count = 0;
    blocks->links.count = 0;
    blocks->parents.count = 0;
}

void blocks_clear(Blocks *blocks)
{
    ARRAY_CLEAR(&blocks->values);
    ARRAY_CLEAR(&blocks->blocks);
    ARRAY_CLEAR(&blocks->readings);
    ARRAY_CLEAR(&blocks->links);
    ARRAY_CLEAR(&blocks->parents);
}

uint32_t blocks_add(Blocks *blocks, size_t row_count)
{
    size_t first_row = blocks->values.count / blocks->members;
    blocks->values.count += row_count * blocks->members;
    ARRAY_RESERVE(&blocks->values, blocks->values.count);
    ARRAY_PUSH(&blocks->blocks, (Block){(uint32_t)first_row, (uint32_t)row_count, 0});
    return (uint32_t)blocks->blocks.count - 1;
}

void blocks_add_reading(Blocks *blocks, BlockReading reading)
{
    reading.first_link = (uint32_t)blocks->links.count;
    reading.link_count = 0;
    ARRAY_PUSH(&blocks->readings, reading);
}

void blocks_link(Blocks *blocks, uint32_t block, float weight)
{
    ARRAY_PUSH(&blocks->links, (BlockLink){block, weight});
    ARRAY_LAST(&blocks->readings).link_count++;
}
