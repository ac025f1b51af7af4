//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 16 bytes at offset n are a shuffle that moves the first n bytes to the end, after zeros.
DATA alignRight<>+0(SB)/8, $0x8080808080808080
DATA alignRight<>+8(SB)/8, $0x8080808080808080
DATA alignRight<>+16(SB)/8, $0x0706050403020100
DATA alignRight<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL alignRight<>(SB), RODATA|NOPTR, $32

#define CUTTER R8
#define ROW SI    // the start of the row
#define FOUND DI  // its numbers
#define STARTS R9
#define AT CX     // the offset in the row
#define CELLS R10 // the cells that have ended so far
#define NEXT R11  // walks through the starts, and then through the wanted cells
#define LIMIT R12 // where that walk ends
#define SHUFFLES R10 // once CELLS is checked
#define INSIDE R13 // all ones if the last block ended inside quotes

#define LINE_ENDS Y15
#define QUOTES Y14
#define DELIMITERS Y13
#define ZEROS X12
#define NINES X11
#define TENS X10
#define HUNDREDS X9
#define MYRIADS X8
#define EIGHT_PLACES X7
#define HIGHEST X6 // the highest digit in each place, over the row's wanted cells

#define FILL(value, vector) \
	MOVL         value, AX; \
	VMOVD        AX, X0;    \
	VPBROADCASTD X0, vector

// MARK sets a bit in mask for each byte of the block in Y0 and Y1 that equals those of vector. It spoils DX.
#define MARK(vector, mask) \
	VPCMPEQB  Y0, vector, Y2; \
	VPCMPEQB  Y1, vector, Y3; \
	VPMOVMSKB Y2, mask;       \
	VPMOVMSKB Y3, DX;         \
	SHLQ      $32, DX;        \
	ORQ       DX, mask

// NOTE_START takes the lowest bit off BX, and stores the offset after it. With no bit it stores rubbish.
#define NOTE_START(offset) \
	TZCNTQ BX, R14;            \
	LEAL   1(AT)(R14*1), R14;  \
	MOVL   R14, offset(NEXT);  \
	BLSRQ  BX, BX

// func cutAVX2(c *cutter, data []byte, found []rows.Numbers) int
TEXT ·cutAVX2(SB), NOSPLIT, $16-64
	MOVQ c+0(FP), CUTTER
	MOVQ data_base+8(FP), ROW
	MOVQ found_base+32(FP), FOUND
	MOVQ cutter_starts(CUTTER), STARTS

	MOVQ data_len+16(FP), AX
	ADDQ ROW, AX
	MOVQ AX, dataEnd-8(SP)
	MOVQ (cutter_wanted+8)(CUTTER), AX
	IMULQ $wantedCell__size, AX
	ADDQ cutter_wanted(CUTTER), AX
	MOVQ AX, wantedEnd-16(SP)

	VPBROADCASTB cutter_delimiter(CUTTER), DELIMITERS
	FILL($0x0a0a0a0a, LINE_ENDS)
	FILL($0x22222222, QUOTES)
	FILL($0x30303030, ZEROS)
	FILL($0x09090909, NINES)
	FILL($0x010a010a, TENS)
	FILL($0x00010064, HUNDREDS)
	FILL($0x00012710, MYRIADS)
	FILL($100000000, EIGHT_PLACES)
	XORL R15, R15 // the rows that are done

row:
	CMPQ R15, found_len+40(FP)
	JAE  done
	CMPQ ROW, dataEnd-8(SP)
	JAE  done
	XORL AT, AT
	XORL CELLS, CELLS
	XORL INSIDE, INSIDE
	MOVL $0, (STARTS)
	MOVQ cutter_leading(CUTTER), LIMIT
	LEAQ (STARTS)(LIMIT*4), LIMIT

block:
	// In the next 64 bytes, AX marks the line ends, and BX the delimiters.
	VMOVDQU (ROW)(AT*1), Y0
	VMOVDQU 32(ROW)(AT*1), Y1
	MARK(LINE_ENDS, AX)
	MARK(DELIMITERS, BX)
	VPCMPEQB Y0, QUOTES, Y4
	VPCMPEQB Y1, QUOTES, Y5
	VPOR     Y4, Y5, Y2
	VPMOVMSKB Y2, DX
	ORQ      INSIDE, DX
	JNZ      quotes

split:
	// The first bit of AX ends the last cell, and what follows it is not of this row.
	BLSMSKQ AX, DX
	ORQ     AX, BX
	ANDQ    DX, BX
	LEAQ    (STARTS)(CELLS*4), NEXT
	POPCNTQ BX, DX
	ADDQ    DX, CELLS
	CMPQ    NEXT, LIMIT
	JAE     noted

note:
	// Six at a time serve the published tables in one round, and spare a branch on each cell.
	NOTE_START(4)
	NOTE_START(8)
	NOTE_START(12)
	NOTE_START(16)
	NOTE_START(20)
	NOTE_START(24)
	ADDQ  $24, NEXT
	CMPQ  NEXT, LIMIT
	JAE   noted
	TESTQ BX, BX
	JNZ   note

noted:
	TESTQ AX, AX
	JNZ   ended
	ADDQ  $64, AT
	JMP   block

ended:
	TZCNTQ AX, AX
	ADDQ   AX, AT
	CMPQ   CELLS, cutter_width(CUTTER)
	JNE    done

	// A carriage return is no part of the last cell.
	CMPQ CELLS, cutter_leading(CUTTER)
	JNE  cells
	CMPB -1(ROW)(AT*1), $0x0d
	JNE  cells
	DECL (LIMIT)

cells:
	LEAQ  alignRight<>(SB), SHUFFLES
	MOVQ  cutter_wanted(CUTTER), NEXT
	MOVQ  wantedEnd-16(SP), LIMIT
	CMPQ  NEXT, LIMIT
	JAE   taken
	VPXOR HIGHEST, HIGHEST, HIGHEST

cell:
	MOVL wantedCell_place(NEXT), AX
	MOVL wantedCell_role(NEXT), R14
	MOVL (STARTS)(AX*4), BX
	MOVL 4(STARTS)(AX*4), DX
	SUBL BX, DX
	SUBL $2, DX // the length less 1
	CMPL DX, $const_maxDigits
	JAE  emptyOrLong

	// Join the digits in twos, fours, eights, and at last all sixteen.
	VMOVDQU    (ROW)(BX*1), X0
	VPSUBB     ZEROS, X0, X0
	VPSHUFB    1(SHUFFLES)(DX*1), X0, X0
	VPMAXUB    X0, HIGHEST, HIGHEST
	VPMADDUBSW TENS, X0, X0
	VPMADDWD   HUNDREDS, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   MYRIADS, X0, X0
	VPSRLQ     $32, X0, X1
	VPMULUDQ   EIGHT_PLACES, X0, X0
	VPADDQ     X1, X0, X0
	VMOVQ      X0, (FOUND)(R14*8)

nextCell:
	ADDQ $wantedCell__size, NEXT
	CMPQ NEXT, LIMIT
	JB   cell

	VPSUBUSB NINES, HIGHEST, X0
	VPTEST   X0, X0
	JNZ      done

taken:
	LEAQ     1(ROW)(AT*1), ROW
	MOVQ     ROW, AX
	SUBQ     data_base+8(FP), AX
	MOVQ     AX, const_endOffset(FOUND)
	ADDQ     $const_numbersSize, FOUND
	MOVQ     cutter_stride(CUTTER), AX
	LEAQ     (STARTS)(AX*4), STARTS
	INCQ     R15
	JMP      row

quotes:
	// R14 marks the quotes of this row. Multiplying by all ones without carry marks the bytes from each opening
	// quote to just before its closing one.
	MARK(QUOTES, R14)
	BLSMSKQ    AX, DX
	ANDQ       DX, R14
	VMOVQ      R14, X2
	VPCMPEQB   X3, X3, X3
	VPCLMULQDQ $0, X2, X3, X2
	VMOVQ      X2, NEXT
	XORQ       NEXT, INSIDE
	ANDQ       INSIDE, DX
	TESTQ      DX, AX
	JNZ        done         // The line ends inside quotes.
	ANDNQ      BX, INSIDE, BX

	// An opening quote must follow a delimiter, or start the row.
	MOVL   $1, DX
	TESTQ  AT, AT
	JZ     opening
	MOVB   cutter_delimiter(CUTTER), NEXT
	CMPB   -1(ROW)(AT*1), NEXT
	SETEQ  DX

opening:
	LEAQ  (DX)(BX*2), DX
	ANDNQ R14, DX, DX
	TESTQ INSIDE, DX
	JNZ   done

	// A closing quote must come before a delimiter or the line end.
	ANDNQ R14, INSIDE, R14
	SARQ  $63, INSIDE
	MOVQ  AX, DX
	ORQ   BX, DX
	SHRQ  $1, DX
	ANDNQ R14, DX, R14
	JZ    split

closing:
	// It is left if it ends the block, or "\r\n" follows.
	TZCNTQ R14, DX
	ADDQ   AT, DX
	MOVB   cutter_delimiter(CUTTER), NEXT
	CMPB   1(ROW)(DX*1), NEXT
	JEQ    closed
	CMPB   1(ROW)(DX*1), $0x0a
	JEQ    closed
	CMPW   1(ROW)(DX*1), $0x0a0d
	JNE    done

closed:
	BLSRQ R14, R14
	JNZ   closing
	JMP   split

emptyOrLong:
	CMPL DX, $-1
	JNE  done
	MOVQ $const_noNumber, (FOUND)(R14*8)
	JMP  nextCell

done:
	MOVQ R15, ret+56(FP)
	VZEROUPPER
	RET
