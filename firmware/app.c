/* The main loop. Nothing in it waits, except for flash. */
#include "checkpoint.h"
#include "intake.h"
#include "outbox.h"
#include "port.h"
#include "requests.h"
#include "sampler.h"
#include "sensors.h"
#include "session.h"

void app_start(void) {
    checkpoint_restore();
    uint32_t flags = checkpoint_status()->flags;
    app_print(flags & CHECKPOINT_EXISTS ? "dfdt: started from a checkpoint\r\n"
                                        : "dfdt: started from the model in the firmware\r\n");
    if (flags & CHECKPOINT_SET_ASIDE)
        app_print("dfdt: another model's checkpoint is set aside\r\n");
    sampler_start();
}

bool app_poll(void) {
    bool worked = session_poll();
    worked |= outbox_flush();
    requests_end_lapsed_lease();
    uint8_t mode = requests_mode();
    if (mode != MODE_HELD && mode != MODE_LOADING)
        worked |= intake_poll();
    if (mode != MODE_LOADING)
        worked |= checkpoint_poll();
    return worked;
}
