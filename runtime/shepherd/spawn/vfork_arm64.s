#include "textflag.h"

// func vfork(trap, first, second uintptr) (result int)
TEXT ·vfork(SB),NOSPLIT|NOFRAME,$0-32
	MOVD	trap+0(FP), R8
	MOVD	first+8(FP), R0
	MOVD	second+16(FP), R1
	MOVD	ZR, R2
	MOVD	ZR, R3
	MOVD	ZR, R4
	SVC
	MOVD	R0, result+24(FP)
	RET
