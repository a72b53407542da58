#pragma once

#include <stdint.h>

enum esp_sleep_wakeup_cause_t {
    ESP_SLEEP_WAKEUP_UNDEFINED
};

esp_sleep_wakeup_cause_t esp_sleep_get_wakeup_cause(void);
void esp_deep_sleep(uint64_t microseconds) __attribute__((noreturn));
