# The ESP32 ROM's entry points, as offsets from 0x40000000. The zeros between them are illegal
# instructions, so a call to any other address is a fault.
    .section .vectors, "ax", @progbits

# Register windows are spilled and filled as the Xtensa ABI lays them out.
    .macro base_registers move, frame
    \move a0, \frame, -16
    \move a1, \frame, -12
    \move a2, \frame, -8
    \move a3, \frame, -4
    .endm

    .org 0x000
    base_registers s32e, a5
    rfwo
    .org 0x040
    base_registers l32e, a5
    rfwu
    .org 0x080
    base_registers s32e, a9
    l32e a0, a1, -12
    s32e a4, a0, -32
    s32e a5, a0, -28
    s32e a6, a0, -24
    s32e a7, a0, -20
    rfwo
    .org 0x0c0
    base_registers l32e, a9
    l32e a7, a1, -12
    l32e a4, a7, -32
    l32e a5, a7, -28
    l32e a6, a7, -24
    l32e a7, a7, -20
    rfwu

# Clang makes no call12, so its two vectors are left out. Then the kernel, user and double faults.
    .irp vector, 0x300, 0x340, 0x3c0
    .org \vector
    j fault
    .endr

    .org 0x400
.Lvectors: .long 0x40000000
.Lstack: .long stack_top
.Lwindows_on: .long 0x40020
.Lcounter: .long counter
.Lboot: .long rom_boot
.Lfault: .long rom_fault
    .global boot_offset, firmware_ram
boot_offset: .long 0x1000
firmware_ram: .long 0x3ffb0000

    .macro fresh_stack
    movi a0, 0
    wsr a0, windowbase
    rsync
    movi a0, 1
    wsr a0, windowstart
    l32r a0, .Lwindows_on
    wsr a0, ps
    rsync
    l32r a1, .Lstack
    addi a0, a1, 64
    s32e a0, a1, -12
    movi a0, 0
    .endm

    .global start
start:
    l32r a0, .Lvectors
    wsr a0, vecbase
    fresh_stack
    l32r a8, .Lboot
    callx8 a8
fault:
    fresh_stack
    rsr a10, exccause
    rsr a11, epc1
    l32r a8, .Lfault
    callx8 a8

    .macro host_call name, number, file
    .p2align 2
    .global \name
\name:
    entry a1, 32
    mov a5, a3
    mov a4, a2
    movi a3, \file
    movi a2, \number
    .byte 0x00, 0x51, 0x00 # simcall
    retw
    .endm

    host_call host_exit, 1, 0
    host_call host_read, 3, 0
    host_call host_write, 4, 1

    .macro routine offset, function
    .org \offset - 4
.Lat_\offset: .long \function
    entry a1, 32
    mov a10, a2
    mov a11, a3
    mov a12, a4
    mov a13, a5
    mov a14, a6
    mov a15, a7
    l32r a8, .Lat_\offset
    callx8 a8
    mov a2, a10
    retw
    .endm

    routine 0x8534, rom_delay
    routine 0x8658, rom_nothing
    routine 0x9200, rom_send
    routine 0x92d0, rom_receive

# xthal_get_ccount. An instruction takes 128 ns of the emulator's time and a tick 25 ns, so rounding
# gives the exact count. This routine's own 15 instructions are left out of it.
    .org 0xc050
    entry a1, 16
    rsr a3, ccount
    l32r a4, .Lcounter
    l32i a5, a4, 4
    s32i a3, a4, 4
    sub a3, a3, a5
    movi a5, 25
    mull a3, a3, a5
    addi a3, a3, 64
    srli a3, a3, 7
    l32i a2, a4, 0
    add a2, a2, a3
    addi a2, a2, -15
    s32i a2, a4, 0
    retw

    routine 0x62a6c, rom_nothing
    routine 0x62ccc, rom_erase_sector
    routine 0x62d50, rom_write_flash
    routine 0x62ed8, rom_read_flash
    routine 0x63238, rom_configure_flash
