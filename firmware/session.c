#include "session.h"

#include "bytes.h"
#include "frame.h"
#include "port.h"
#include "requests.h"
#include "sleep.h"

/* A power of two, and more than the three requests that a host may have under way. */
#define KEPT_REPLIES 4u

static frame_reader_t reader;
static uint32_t token, previous_token; /* 0 until a host has said hello */
static uint16_t expected;
static struct {
    result_t result;
    reply_t reply;
} kept[KEPT_REPLIES];

static void send_reply(uint16_t sequence, result_t result, const void *data, size_t size) {
    uint8_t head[] = {PACKET_REPLY, (uint8_t)sequence, (uint8_t)(sequence >> 8), (uint8_t)result};
    frame_send(head, sizeof head, data, size, 0);
}

static void greet(const request_t *request) {
    uint32_t offered = 0;
    if (request->size == sizeof offered)
        memcpy(&offered, request->data, sizeof offered);
    if (offered == 0) {
        send_reply(request->sequence, RESULT_MALFORMED, "", 0);
        return;
    }
    if (offered != token) {
        previous_token = token;
        token = offered;
        expected = (uint16_t)(request->sequence + 1u);
    }
    hello_t hello;
    requests_introduce(&hello);
    hello.previous_token = previous_token;
    send_reply(request->sequence, RESULT_OK, &hello, sizeof hello);
}

static void answer(const request_t *request) {
    size_t slot = request->sequence % KEPT_REPLIES;
    if (request->sequence == expected) {
        kept[slot].reply.size = 0;
        kept[slot].result = requests_serve(request, &kept[slot].reply);
        expected++;
    }
    uint16_t age = (uint16_t)(expected - 1u - request->sequence);
    if (age < KEPT_REPLIES)
        send_reply(request->sequence, kept[slot].result, kept[slot].reply.data,
                   kept[slot].reply.size);
    else
        send_reply(request->sequence, RESULT_OUT_OF_ORDER, "", 0);
}

static void receive(const uint8_t *packet, size_t size) {
    request_t request;
    request.kind = packet[0];
    request.sequence = (uint16_t)(packet[1] | packet[2] << 8);
    request.data = packet + REQUEST_HEADER_BYTES;
    request.size = size - REQUEST_HEADER_BYTES;
    if (request.kind >= PACKET_REPLY) /* our own, echoed by a terminal */
        return;
    sleep_expect_host();
    if (request.kind == REQUEST_HELLO)
        greet(&request);
    else if (token == 0)
        send_reply(request.sequence, RESULT_NO_SESSION, "", 0);
    else
        answer(&request);
}

bool session_poll(void) {
    uint8_t bytes[64];
    size_t count = port_read(bytes, sizeof bytes);
    for (size_t i = 0; i < count; i++) {
        size_t size = frame_read(&reader, bytes[i]);
        if (size >= REQUEST_HEADER_BYTES)
            receive(reader.packet, size);
    }
    return count > 0;
}
