/*
 * Rows of the state become blocks by being lent. Each piece of state is lent once however many
 * readings bear on it, and no more is lent than they do.
 */
#pragma once

#include "sim/transit/transit.h"

/* The block that holds a copy of `loan.rows`. */
uint32_t loans_lend(Transit *transit, Blocks *blocks, Loan loan);

/* Copies all back, kept within what each kind of row can be. */
void loans_return(Transit *transit, const Blocks *blocks);

/* Lends, and adds a reading of one of the rows that is linked to that block alone. */
void loans_read_row(Transit *transit, Blocks *blocks, Loan loan, size_t row, BlockReading reading);

/* Adds a block with the members' predictions, and a reading of it that is linked to that alone. */
void loans_read_prediction(Blocks *blocks, const float *predicted, BlockReading reading);

/* Links the newest reading to a stop's passenger parameters. */
void loans_link_stop(Transit *transit, Blocks *blocks, uint32_t link);
