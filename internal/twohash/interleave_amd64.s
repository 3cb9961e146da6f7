#include "textflag.h"

// The first hash has its state in X1 and X2, and the next 16 words of its message schedule in X5 to X8.
// The second has X3 and X4, and X9 to X12. SHA256RNDS2 takes its input from X0.
#define SCRATCH_A X13
#define SCRATCH_B X14
#define BYTE_SWAP X15

#define LOAD(offset, a, b) \
	MOVOU  offset(SI), a; \
	MOVOU  offset(DI), b; \
	PSHUFB BYTE_SWAP, a;  \
	PSHUFB BYTE_SWAP, b

// ROUNDS does four rounds of each hash, with the words in a and b and the constants at offset.
#define ROUNDS(offset, a, b) \
	MOVOU       offset(DX), SCRATCH_A; \
	MOVO        SCRATCH_A, SCRATCH_B;  \
	PADDD       a, SCRATCH_A;          \
	PADDD       b, SCRATCH_B;          \
	MOVO        SCRATCH_A, X0;         \
	SHA256RNDS2 X0, X1, X2;            \
	MOVO        SCRATCH_B, X0;         \
	SHA256RNDS2 X0, X3, X4;            \
	PSHUFD      $0x0e, SCRATCH_A, X0;  \
	SHA256RNDS2 X0, X2, X1;            \
	PSHUFD      $0x0e, SCRATCH_B, X0;  \
	SHA256RNDS2 X0, X4, X3

// SCHEDULE replaces w0, the oldest four of 16 words, with the four that follow w3.
#define SCHEDULE(w0, w1, w2, w3) \
	SHA256MSG1 w1, w0;            \
	MOVO       w3, SCRATCH_A;     \
	PALIGNR    $4, w2, SCRATCH_A; \
	PADDD      SCRATCH_A, w0;     \
	SHA256MSG2 w3, w0

#define SIXTEEN_ROUNDS(offset) \
	ROUNDS(offset+0, X5, X9);   SCHEDULE(X5, X6, X7, X8); SCHEDULE(X9, X10, X11, X12); \
	ROUNDS(offset+16, X6, X10); SCHEDULE(X6, X7, X8, X5); SCHEDULE(X10, X11, X12, X9); \
	ROUNDS(offset+32, X7, X11); SCHEDULE(X7, X8, X5, X6); SCHEDULE(X11, X12, X9, X10); \
	ROUNDS(offset+48, X8, X12); SCHEDULE(X8, X5, X6, X7); SCHEDULE(X12, X9, X10, X11)

// FEED_FORWARD adds the state from before the block, and stores the sum.
#define FEED_FORWARD(offset, state) \
	MOVOU offset(AX), SCRATCH_A; \
	PADDD SCRATCH_A, state;      \
	MOVOU state, offset(AX)

DATA  byteSwap<>+0(SB)/8, $0x0405060700010203
DATA  byteSwap<>+8(SB)/8, $0x0c0d0e0f08090a0b
GLOBL byteSwap<>(SB), RODATA|NOPTR, $16

// func blocks(words *[2][8]uint32, constants *[64]uint32, a, b []byte)
TEXT ·blocks(SB), NOSPLIT, $0-64
	MOVQ  words+0(FP), AX
	MOVQ  constants+8(FP), DX
	MOVQ  a_base+16(FP), SI
	MOVQ  a_len+24(FP), CX
	MOVQ  b_base+40(FP), DI
	MOVOU byteSwap<>(SB), BYTE_SWAP
	MOVOU 0(AX), X1
	MOVOU 16(AX), X2
	MOVOU 32(AX), X3
	MOVOU 48(AX), X4

block:
	LOAD(0, X5, X9)
	LOAD(16, X6, X10)
	LOAD(32, X7, X11)
	LOAD(48, X8, X12)
	SIXTEEN_ROUNDS(0)
	SIXTEEN_ROUNDS(64)
	SIXTEEN_ROUNDS(128)
	ROUNDS(192, X5, X9)
	ROUNDS(208, X6, X10)
	ROUNDS(224, X7, X11)
	ROUNDS(240, X8, X12)
	FEED_FORWARD(0, X1)
	FEED_FORWARD(16, X2)
	FEED_FORWARD(32, X3)
	FEED_FORWARD(48, X4)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $64, CX
	JG   block
	RET

// func hasSHA() bool
TEXT ·hasSHA(SB), NOSPLIT, $0-1
	MOVL  $7, AX
	XORL  CX, CX
	CPUID
	BTL   $29, BX
	SETCS ret+0(FP)
	RET
