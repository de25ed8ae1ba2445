/* The CRC-32 of zlib, whose own binding lets other threads run in the middle of a packet. */
#ifndef TW_SNAPSHOT_CHECK_H
#define TW_SNAPSHOT_CHECK_H

#include "bits/bits.h"

/* The second to the fourth are for a byte that has one to three more after it. */
static uint32_t snap_crc_tables[4][256];

static void snap_prepare_crc(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 32; bit++) {
            crc = crc >> 1 ^ (crc & 1) * 0xEDB88320u;
            if (bit % 8 == 7) snap_crc_tables[bit / 8][byte] = crc;
        }
    }
}

static uint32_t snap_crc(const uint8_t *data, size_t size, uint32_t start) {
    uint32_t crc = ~start;
    for (; size >= 4; size -= 4, data += 4) {
        crc ^= tw_load32(data);
        crc = snap_crc_tables[3][crc & 255] ^ snap_crc_tables[2][crc >> 8 & 255] ^
              snap_crc_tables[1][crc >> 16 & 255] ^ snap_crc_tables[0][crc >> 24];
    }
    while (size--) crc = crc >> 8 ^ snap_crc_tables[0][(crc ^ *data++) & 255];
    return ~crc;
}

#endif
