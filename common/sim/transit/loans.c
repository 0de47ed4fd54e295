#include "sim/transit/loans.h"

#include <math.h>
#include <string.h>

static uint32_t add_block(Blocks *blocks, const float *rows, size_t row_count)
{
    uint32_t block = blocks_add(blocks, row_count);
    memcpy(blocks_row(blocks, blocks->blocks.items[block].first_row), rows,
           row_count * blocks->members * sizeof(float));
    return block;
}

uint32_t loans_lend(Transit *transit, Blocks *blocks, Loan loan)
{
    void *block = NULL;
    if (g_hash_table_lookup_extended(transit->loan_blocks, loan.rows, NULL, &block))
        return GPOINTER_TO_UINT(block);
    loan.block = add_block(blocks, loan.rows, loan.row_count);
    ARRAY_PUSH(&transit->loans, loan);
    g_hash_table_insert(transit->loan_blocks, loan.rows, GUINT_TO_POINTER(loan.block));
    return loan.block;
}

void loans_return(Transit *transit, const Blocks *blocks)
{
    const float most_people = 1e7F;
    ARRAY_EACH (loan, &transit->loans) {
        size_t count = loan->row_count * blocks->members;
        float *rows = loan->rows;
        memcpy(rows, blocks_row(blocks, blocks->blocks.items[loan->block].first_row),
               count * sizeof(float));
        for (size_t i = 0; loan->kind == LOAN_LOGARITHMS && i < count; i++)
            rows[i] = CLAMP(rows[i], -LOGARITHM_LIMIT, LOGARITHM_LIMIT);
        for (size_t i = 0; loan->kind == LOAN_PEOPLE && i < count; i++)
            rows[i] = (float)random_round(&transit->random, CLAMP(rows[i], 0, most_people));
    }
    transit->loans.count = 0;
    g_hash_table_remove_all(transit->loan_blocks);
}

void loans_read_row(Transit *transit, Blocks *blocks, Loan loan, size_t row, BlockReading reading)
{
    uint32_t block = loans_lend(transit, blocks, loan);
    reading.row = blocks->blocks.items[block].first_row + (uint32_t)row;
    blocks_add_reading(blocks, reading);
    blocks_link(blocks, block, 1);
}

void loans_read_prediction(Blocks *blocks, const float *predicted, BlockReading reading)
{
    uint32_t block = add_block(blocks, predicted, 1);
    reading.row = blocks->blocks.items[block].first_row;
    blocks_add_reading(blocks, reading);
    blocks_link(blocks, block, 1);
}

void loans_link_stop(Transit *transit, Blocks *blocks, uint32_t link)
{
    Loan loan = {link_row(transit, link, LINK_DEMAND), LINK_ROWS - LINK_DEMAND,
                 .kind = LOAN_LOGARITHMS};
    blocks_link(blocks, loans_lend(transit, blocks, loan), 1);
}
