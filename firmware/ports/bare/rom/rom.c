/* A stand-in for the chip's ROM, which no emulator here has. It boots the image in flash and gives
 * it the routines that it calls. The UART and the flash are requests to dfdt_host.emulator, over
 * the emulator's standard input and output. It is never flashed. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    UART,
    FLASH_READ,
    FLASH_WRITE,
    FLASH_ERASE,
    FAULT,
    MISUSE
};

#define SECTOR_BYTES 4096u
#define PAGE_BYTES 256u
#define MOST_PAGES_A_WRITE 255u
#define ADDRESSABLE_BYTES (1u << 24)
#define STATUS_BUSY_AND_WRITABLE 3u
#define IMAGE_MAGIC 0xe9u
#define CYCLES_A_MICROSECOND 40u
#define EMPTY_READS_BETWEEN_LOOKS 32u

/* In the chip's assembly file. */
int32_t host_read(void *bytes, uint32_t size);
int32_t host_write(const void *bytes, uint32_t size);
void host_exit(void);
extern const uint32_t boot_offset;
extern uint8_t *const firmware_ram;

/* Instructions run, and cycles for time spent waiting. The assembly keeps it up to date. */
struct {
    uint32_t cycles, last_reading;
} counter;

static uint8_t received[256], unsent[256];
static uint32_t received_size, received_next, unsent_size;
static uint32_t flash_bytes = 2u << 20;

/* If nothing moved, the host has gone. */
static uint32_t moved(int32_t size) {
    if (size <= 0)
        host_exit();
    return (uint32_t)size;
}

static void take(void *bytes, uint32_t size) {
    for (uint32_t done = 0; done < size;)
        done += moved(host_read((uint8_t *)bytes + done, size - done));
}

static void give(const void *bytes, uint32_t size) {
    for (uint32_t done = 0; done < size;)
        done += moved(host_write((const uint8_t *)bytes + done, size - done));
}

static void request(uint32_t kind, uint32_t first, uint32_t second, uint32_t size) {
    const uint32_t words[] = {kind, first, second, size};
    give(words, sizeof words);
}

static void exchange_uart(bool wait) {
    uint32_t room = received_next == received_size ? sizeof received : 0;
    request(UART, room, wait, unsent_size);
    give(unsent, unsent_size);
    unsent_size = 0;
    struct {
        uint32_t size, microseconds_waited;
    } answer;
    take(&answer, sizeof answer);
    counter.cycles += answer.microseconds_waited * CYCLES_A_MICROSECOND;
    if (room) {
        take(received, answer.size);
        received_size = answer.size;
        received_next = 0;
    }
}

int rom_receive(uint8_t *byte) {
    static uint32_t empty_reads;
    if (received_next == received_size && ++empty_reads % EMPTY_READS_BETWEEN_LOOKS == 0)
        exchange_uart(false);
    if (received_next == received_size)
        return 1;
    *byte = received[received_next++];
    return 0;
}

int rom_send(uint8_t byte) {
    unsent[unsent_size++] = byte;
    if (unsent_size == sizeof unsent)
        exchange_uart(false);
    return 0;
}

/* The firmware has nothing to do, so neither need the host's processor. */
void rom_delay(void) {
    exchange_uart(true);
}

int rom_nothing(void) {
    return 0;
}

/* For a call that the real ROM does not refuse, but hangs in or carries out on the wrong bytes. */
static void insist(bool is_safe, uint32_t address, uint32_t size) {
    if (is_safe)
        return;
    request(MISUSE, address, size, 0);
    for (;;)
        exchange_uart(true);
}

/* The ROM believes all of these, sends 24 bits of an address, and waits on the masked status. */
int rom_configure_flash(uint32_t id, uint32_t chip_bytes, uint32_t block_bytes,
                        uint32_t sector_bytes, uint32_t page_bytes, uint32_t status_mask) {
    (void)id, (void)block_bytes;
    insist(chip_bytes <= ADDRESSABLE_BYTES && sector_bytes == SECTOR_BYTES &&
               page_bytes == PAGE_BYTES && !(~status_mask & STATUS_BUSY_AND_WRITABLE),
           0, chip_bytes);
    flash_bytes = chip_bytes;
    return 0;
}

/* The ROM moves whole words, so it would overrun a buffer of another size, or trap on its start. */
static bool is_refused(uint32_t address, const void *words, uint32_t size) {
    insist((address | (uintptr_t)words | size) % 4 == 0, address, size);
    return size > flash_bytes || address > flash_bytes - size;
}

int rom_read_flash(uint32_t address, void *words, uint32_t size) {
    if (is_refused(address, words, size))
        return 1;
    request(FLASH_READ, address, size, 0);
    take(words, size);
    return 0;
}

int rom_write_flash(uint32_t address, const void *words, uint32_t size) {
    if (is_refused(address, words, size))
        return 1;
    insist(size <= MOST_PAGES_A_WRITE * PAGE_BYTES, address, size);
    request(FLASH_WRITE, address, 0, size);
    give(words, size);
    return 0;
}

int rom_erase_sector(uint32_t sector) {
    if (sector >= flash_bytes / SECTOR_BYTES)
        return 1;
    request(FLASH_ERASE, sector * SECTOR_BYTES, SECTOR_BYTES, 0);
    return 0;
}

void rom_fault(uint32_t cause, uint32_t address) {
    request(FAULT, cause, address, 0);
    for (;;)
        exchange_uart(true);
}

void rom_boot(void) {
    struct {
        uint8_t magic, segments, flash_settings[2];
        void (*entry)(void);
        uint8_t extension[16];
    } header;
    struct {
        void *address;
        uint32_t size;
    } segment;

    memset(firmware_ram, 0xa5, 192u * 1024u); /* Real RAM does not start as zeros. */
    rom_read_flash(boot_offset, &header, sizeof header);
    if (header.magic != IMAGE_MAGIC)
        rom_fault(0, boot_offset);
    uint32_t offset = boot_offset + sizeof header;
    while (header.segments--) {
        rom_read_flash(offset, &segment, sizeof segment);
        rom_read_flash(offset + sizeof segment, segment.address, segment.size);
        offset += sizeof segment + segment.size;
    }
    header.entry();
}
