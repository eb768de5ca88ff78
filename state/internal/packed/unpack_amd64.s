//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// FOUR decodes the values of two loads, and moves their line on.
#define FOUR(low, high, shuffle, shifts, line, offset) \
	VMOVDQU     (SI)(low*1), X0         \
	VINSERTI128 $1, (SI)(high*1), Y0, Y0 \
	VPSHUFB     shuffle, Y0, Y0         \
	VPSRLVQ     shifts, Y0, Y0          \
	VPAND       Y8, Y0, Y0              \
	VPSLLVQ     Y9, Y0, Y0              \
	VPADDQ      line, Y0, Y0            \
	VMOVDQU     Y0, offset(DI)          \
	VPADDQ      Y7, line, line

// func unpackAVX2(out *int64, bits *byte, groups int, u *unpacking)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ bits+8(FP), SI
	MOVQ groups+16(FP), CX
	MOVQ u+24(FP), AX

	VMOVDQU      unpacking_shuffles(AX), Y1
	VMOVDQU      unpacking_shuffles+32(AX), Y2
	VMOVDQU      unpacking_shifts(AX), Y3
	VMOVDQU      unpacking_shifts+32(AX), Y4
	VMOVDQU      unpacking_lines(AX), Y5
	VMOVDQU      unpacking_lines+32(AX), Y6
	VPBROADCASTQ unpacking_advance(AX), Y7
	VPBROADCASTQ unpacking_mask(AX), Y8
	VPBROADCASTQ unpacking_shift(AX), Y9
	MOVQ         unpacking_loads(AX), R8
	MOVQ         unpacking_loads+8(AX), R9
	MOVQ         unpacking_loads+16(AX), R10
	MOVQ         unpacking_loads+24(AX), R11
	MOVQ         unpacking_step(AX), DX

eight:
	FOUR(R8, R9, Y1, Y3, Y5, 0)
	FOUR(R10, R11, Y2, Y4, Y6, 32)
	ADDQ DX, SI
	ADDQ $64, DI
	DECQ CX
	JNZ  eight

	VZEROUPPER
	RET
