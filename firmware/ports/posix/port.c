/* The virtual board: a pseudo-terminal for its serial port and a file for its flash. It prints the
 * terminal's name, then runs until it is killed, which is to it a power cut. */
#define _XOPEN_SOURCE 700

#include "port.h"

#include "generated.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS_PER_SECOND 1000000000u

static int serial, flash;

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static uint64_t nanoseconds_since_boot(void) {
    static uint64_t boot;
    if (boot == 0)
        boot = nanoseconds();
    return nanoseconds() - boot;
}

uint32_t port_milliseconds(void) {
    return (uint32_t)(nanoseconds_since_boot() / 1000000u);
}

uint32_t port_microseconds(void) {
    return (uint32_t)(nanoseconds_since_boot() / 1000u);
}

uint32_t port_ticks(void) {
    return (uint32_t)nanoseconds();
}

uint32_t port_ticks_per_second(void) {
    return NANOSECONDS_PER_SECOND;
}

size_t port_read(uint8_t *bytes, size_t room) {
    ssize_t moved = read(serial, bytes, room);
    return moved > 0 ? (size_t)moved : 0;
}

size_t port_write(const uint8_t *bytes, size_t size) {
    ssize_t moved = write(serial, bytes, size);
    return moved > 0 ? (size_t)moved : 0;
}

uint32_t port_flash_bytes(void) {
    return checkpoint_partition_bytes;
}

/* Past the end of the file, the flash is erased. */
bool port_flash_read(uint32_t offset, void *bytes, size_t size) {
    memset(bytes, 0xff, size);
    return pread(flash, bytes, size, (off_t)offset) >= 0;
}

/* The application writes only what it has just erased, so no bit needs setting. */
bool port_flash_write(uint32_t offset, const void *bytes, size_t size) {
    return pwrite(flash, bytes, size, (off_t)offset) == (ssize_t)size;
}

bool port_flash_erase_sector(uint32_t offset) {
    uint8_t erased[PORT_SECTOR_BYTES];
    memset(erased, 0xff, sizeof erased);
    return port_flash_write(offset, erased, sizeof erased);
}

static void need(bool done, const char *what) {
    if (!done) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static const char *open_serial(void) {
    serial = posix_openpt(O_RDWR | O_NOCTTY);
    need(serial >= 0 && grantpt(serial) == 0 && unlockpt(serial) == 0, "pseudo-terminal");
    const char *name = ptsname(serial);
    need(name != NULL, "pseudo-terminal");
    /* The host's end stays open here too, so that hosts can come and go. */
    int host_end = open(name, O_RDWR | O_NOCTTY);
    struct termios raw;
    need(host_end >= 0 && tcgetattr(host_end, &raw) == 0, name);
    raw.c_iflag = raw.c_oflag = raw.c_lflag = 0;
    need(tcsetattr(host_end, TCSANOW, &raw) == 0 && fcntl(serial, F_SETFL, O_NONBLOCK) == 0, name);
    return name;
}

/* On macOS, poll() does not work on devices. */
static void rest(void) {
    struct timeval millisecond = {.tv_usec = 1000};
    fd_set inputs;
    FD_ZERO(&inputs);
    FD_SET(serial, &inputs);
    select(serial + 1, &inputs, NULL, NULL, &millisecond);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Give one argument: the file that is this board's flash.\n", stderr);
        return EXIT_FAILURE;
    }
    flash = open(argv[1], O_RDWR | O_CREAT, 0666);
    need(flash >= 0, argv[1]);
    puts(open_serial());
    fflush(stdout);
    app_start();
    for (;;) {
        if (!app_poll() && app_may_rest())
            rest();
    }
}
