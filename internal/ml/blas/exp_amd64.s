#include "textflag.h"

// The least and greatest arguments, log2(e), ln(2) in two parts, and a number whose
// sum with k has k+1022 in its last bits.
DATA reduction<>+0(SB)/8, $(-7.07700000000000045e+02)
DATA reduction<>+8(SB)/8, $(7.10000000000000000e+02)
DATA reduction<>+16(SB)/8, $(1.44269504088896339e+00)
DATA reduction<>+24(SB)/8, $(6.93147180369123816e-01)
DATA reduction<>+32(SB)/8, $(1.90821492927058770e-10)
DATA reduction<>+40(SB)/8, $(6755399441056766.0)
GLOBL reduction<>(SB), RODATA|NOPTR, $48

// 2/i!
DATA taylor<>+0(SB)/8, $(2.00000000000000000e+00)
DATA taylor<>+8(SB)/8, $(2.00000000000000000e+00)
DATA taylor<>+16(SB)/8, $(1.00000000000000000e+00)
DATA taylor<>+24(SB)/8, $(3.33333333333333315e-01)
DATA taylor<>+32(SB)/8, $(8.33333333333333287e-02)
DATA taylor<>+40(SB)/8, $(1.66666666666666664e-02)
DATA taylor<>+48(SB)/8, $(2.77777777777777788e-03)
DATA taylor<>+56(SB)/8, $(3.96825396825396825e-04)
DATA taylor<>+64(SB)/8, $(4.96031746031746031e-05)
DATA taylor<>+72(SB)/8, $(5.51146384479717850e-06)
DATA taylor<>+80(SB)/8, $(5.51146384479717766e-07)
DATA taylor<>+88(SB)/8, $(5.01042167708834404e-08)
DATA taylor<>+96(SB)/8, $(4.17535139757362004e-09)
DATA taylor<>+104(SB)/8, $(3.21180876736432267e-10)
GLOBL taylor<>(SB), RODATA|NOPTR, $112

// 2/(2i+1)
DATA atanh<>+0(SB)/8, $(2.00000000000000000e+00)
DATA atanh<>+8(SB)/8, $(6.66666666666666630e-01)
DATA atanh<>+16(SB)/8, $(4.00000000000000022e-01)
DATA atanh<>+24(SB)/8, $(2.85714285714285698e-01)
DATA atanh<>+32(SB)/8, $(2.22222222222222210e-01)
DATA atanh<>+40(SB)/8, $(1.81818181818181823e-01)
DATA atanh<>+48(SB)/8, $(1.53846153846153855e-01)
DATA atanh<>+56(SB)/8, $(1.33333333333333331e-01)
DATA atanh<>+64(SB)/8, $(1.17647058823529410e-01)
DATA atanh<>+72(SB)/8, $(1.05263157894736836e-01)
DATA atanh<>+80(SB)/8, $(9.52380952380952328e-02)
DATA atanh<>+88(SB)/8, $(8.69565217391304324e-02)
DATA atanh<>+96(SB)/8, $(8.00000000000000017e-02)
DATA atanh<>+104(SB)/8, $(7.40740740740740700e-02)
DATA atanh<>+112(SB)/8, $(6.89655172413793094e-02)
DATA atanh<>+120(SB)/8, $(6.45161290322580627e-02)
DATA atanh<>+128(SB)/8, $(6.06060606060606077e-02)
GLOBL atanh<>(SB), RODATA|NOPTR, $136

#define TERM(coefficient, x, sum) \
	VBROADCASTSD coefficient, Y7; \
	VFMADD213PD  Y7, x, sum

#define LOAD_REDUCTION \
	VBROADCASTSD reduction<>+0(SB), Y8; \
	VBROADCASTSD reduction<>+8(SB), Y9; \
	VBROADCASTSD reduction<>+16(SB), Y10; \
	VBROADCASTSD reduction<>+24(SB), Y11; \
	VBROADCASTSD reduction<>+32(SB), Y12; \
	VBROADCASTSD reduction<>+40(SB), Y13

// EXP sets Y0 to exp(Y0), as 2^(k-1) * 2exp(r) where Y0 = k*ln(2) + r. It overwrites Y1 to Y4.
#define EXP \
	VCMPPD       $1, Y8, Y0, Y4; \
	VMINPD       Y0, Y9, Y0; \
	VMOVAPD      Y13, Y1; \
	VFMADD231PD  Y10, Y0, Y1; \
	VSUBPD       Y13, Y1, Y2; \
	VFNMADD231PD Y11, Y2, Y0; \
	VFNMADD231PD Y12, Y2, Y0; \
	VBROADCASTSD taylor<>+104(SB), Y3; \
	TERM(taylor<>+96(SB), Y0, Y3); \
	TERM(taylor<>+88(SB), Y0, Y3); \
	TERM(taylor<>+80(SB), Y0, Y3); \
	TERM(taylor<>+72(SB), Y0, Y3); \
	TERM(taylor<>+64(SB), Y0, Y3); \
	TERM(taylor<>+56(SB), Y0, Y3); \
	TERM(taylor<>+48(SB), Y0, Y3); \
	TERM(taylor<>+40(SB), Y0, Y3); \
	TERM(taylor<>+32(SB), Y0, Y3); \
	TERM(taylor<>+24(SB), Y0, Y3); \
	TERM(taylor<>+16(SB), Y0, Y3); \
	TERM(taylor<>+8(SB), Y0, Y3); \
	TERM(taylor<>+0(SB), Y0, Y3); \
	VPSLLQ       $52, Y1, Y1; \
	VMULPD       Y1, Y3, Y0; \
	VANDNPD      Y0, Y4, Y0

TEXT ·exp(SB), NOSPLIT, $0-16
	MOVQ x+0(FP), SI
	MOVQ n+8(FP), CX
	LOAD_REDUCTION

four:
	VMOVUPD (SI), Y0
	EXP
	VMOVUPD Y0, (SI)
	ADDQ    $32, SI
	SUBQ    $4, CX
	JNE     four
	VZEROUPPER
	RET

// With e = exp(-|m|), the chance is 1/(1+e) or e/(1+e).
TEXT ·sigmoid(SB), NOSPLIT, $0-16
	MOVQ         x+0(FP), SI
	MOVQ         n+8(FP), CX
	LOAD_REDUCTION
	VBROADCASTSD taylor<>+16(SB), Y14 // 1
	VXORPD       Y6, Y6, Y6

four:
	VMOVUPD   (SI), Y5
	VSUBPD    Y5, Y6, Y1
	VMINPD    Y5, Y1, Y0
	EXP
	VADDPD    Y14, Y0, Y1
	VBLENDVPD Y5, Y0, Y14, Y2
	VDIVPD    Y1, Y2, Y2
	VMOVUPD   Y2, (SI)
	ADDQ      $32, SI
	SUBQ      $4, CX
	JNE       four
	VZEROUPPER
	RET

// Here log(1+e) is 2*atanh(e/(2+e)), whose even and odd terms are summed side by side.
TEXT ·logLoss(SB), NOSPLIT, $0-40
	MOVQ         margins+0(FP), SI
	MOVQ         labels+8(FP), R8
	MOVQ         weights+16(FP), R9
	MOVQ         n+24(FP), CX
	LOAD_REDUCTION
	VBROADCASTSD taylor<>+16(SB), Y14 // 1
	VXORPD       Y15, Y15, Y15
	XORQ         AX, AX

four:
	VSUBPD       (R8)(AX*8), Y14, Y2
	VSUBPD       (R8)(AX*8), Y2, Y2  // 1 for the label 0, and -1 for 1
	VMULPD       (SI)(AX*8), Y2, Y5  // the margin of the other class
	VMULPD       (R9)(AX*8), Y2, Y2
	VMOVUPD      Y2, (SI)(AX*8)
	VXORPD       Y6, Y6, Y6
	VSUBPD       Y5, Y6, Y1
	VMINPD       Y5, Y1, Y0
	VMAXPD       Y5, Y6, Y6
	EXP
	VADDPD       Y14, Y0, Y1
	VBLENDVPD    Y5, Y0, Y14, Y2
	VDIVPD       Y1, Y2, Y2
	VMULPD       (SI)(AX*8), Y2, Y2
	VMOVUPD      Y2, (SI)(AX*8)
	VADDPD       Y14, Y1, Y1
	VDIVPD       Y1, Y0, Y0
	VMULPD       Y0, Y0, Y1
	VMULPD       Y1, Y1, Y2
	VBROADCASTSD atanh<>+128(SB), Y3
	VBROADCASTSD atanh<>+120(SB), Y4
	TERM(atanh<>+112(SB), Y2, Y3)
	TERM(atanh<>+104(SB), Y2, Y4)
	TERM(atanh<>+96(SB), Y2, Y3)
	TERM(atanh<>+88(SB), Y2, Y4)
	TERM(atanh<>+80(SB), Y2, Y3)
	TERM(atanh<>+72(SB), Y2, Y4)
	TERM(atanh<>+64(SB), Y2, Y3)
	TERM(atanh<>+56(SB), Y2, Y4)
	TERM(atanh<>+48(SB), Y2, Y3)
	TERM(atanh<>+40(SB), Y2, Y4)
	TERM(atanh<>+32(SB), Y2, Y3)
	TERM(atanh<>+24(SB), Y2, Y4)
	TERM(atanh<>+16(SB), Y2, Y3)
	TERM(atanh<>+8(SB), Y2, Y4)
	TERM(atanh<>+0(SB), Y2, Y3)
	VFMADD231PD  Y1, Y4, Y3
	VFMADD231PD  Y0, Y3, Y6
	VFMADD231PD  (R9)(AX*8), Y6, Y15
	ADDQ         $4, AX
	CMPQ         AX, CX
	JNE          four

	VEXTRACTF128 $1, Y15, X0
	VADDPD       X15, X0, X0
	VHADDPD      X0, X0, X0
	VZEROUPPER
	MOVSD        X0, ret+32(FP)
	RET
