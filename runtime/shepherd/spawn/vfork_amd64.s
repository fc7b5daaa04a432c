#include "textflag.h"

// func vfork(trap, first, second uintptr) (result int)
TEXT ·vfork(SB),NOSPLIT|NOFRAME,$0-32
	MOVQ	trap+0(FP), AX
	MOVQ	first+8(FP), DI
	MOVQ	second+16(FP), SI
	XORQ	DX, DX
	XORQ	R10, R10
	XORQ	R8, R8
	POPQ	R12 // the child's calls overwrite the return address on the stack
	SYSCALL
	PUSHQ	R12
	MOVQ	AX, result+24(FP)
	RET
