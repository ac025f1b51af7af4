//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 16 bytes at offset n are a shuffle that moves the first n bytes to the end, after zeros.
DATA alignRight<>+0(SB)/8, $0x8080808080808080
DATA alignRight<>+8(SB)/8, $0x8080808080808080
DATA alignRight<>+16(SB)/8, $0x0706050403020100
DATA alignRight<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL alignRight<>(SB), RODATA|NOPTR, $32

// The 32 bytes at offset 24-8*n have all ones in their word n, which is rows.NoNumber.
DATA noNumber<>+24(SB)/8, $-1
GLOBL noNumber<>(SB), RODATA|NOPTR, $56

#define CUTTER R8
#define ROW SI    // the start of the row
#define ENDS DI
#define STARTS R9
#define AT CX     // the offset in the row
#define CELLS R10 // the cells that have ended so far
#define NEXT R11  // walks through the starts, and then through the quads
#define LIMIT R12 // where that walk ends
#define SHUFFLES R10 // once CELLS is checked
#define INSIDE R13 // all ones if the last block ended inside quotes

#define LINE_ENDS Y15
#define QUOTES Y14
#define DELIMITERS Y13
#define ZEROS Y12
#define NINES Y11
#define TENS Y10
#define HUNDREDS Y9
#define MYRIADS Y8
#define EIGHT_PLACES Y7
#define EMPTY Y6 // rows.NoNumber in each word of a quad whose cell is empty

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

// FIND_CELL leaves the offset of a quad's cell in BX, and its length less 1 in DX.
#define FIND_CELL(lane) \
	MOVL (quad_places+4*lane)(NEXT), AX; \
	MOVL (STARTS)(AX*4), BX;             \
	MOVL 4(STARTS)(AX*4), DX;            \
	SUBL BX, DX;                         \
	SUBQ $2, DX;                         \
	CMPQ DX, $const_maxDigits

// NOTE_EMPTY goes on at resume if the cell that FIND_CELL has refused is only empty.
#define NOTE_EMPTY(lane, resume) \
	CMPQ DX, $-1;                                \
	JNE  done;                                   \
	VPOR noNumber<>+(24-8*lane)(SB), EMPTY, EMPTY; \
	JMP  resume

// func cutAVX2(c *cutter, data []byte, most int) int
TEXT ·cutAVX2(SB), NOSPLIT, $16-48
	MOVQ c+0(FP), CUTTER
	MOVQ data_base+8(FP), ROW
	MOVQ cutter_ends(CUTTER), ENDS
	MOVQ cutter_starts(CUTTER), STARTS

	MOVQ data_len+16(FP), AX
	ADDQ ROW, AX
	MOVQ AX, dataEnd-8(SP)
	MOVQ (cutter_quads+8)(CUTTER), AX
	IMULQ $quad__size, AX
	ADDQ cutter_quads(CUTTER), AX
	MOVQ AX, quadsEnd-16(SP)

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
	CMPQ R15, most+32(FP)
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
	LEAQ alignRight<>(SB), SHUFFLES
	MOVQ cutter_quads(CUTTER), NEXT
	CMPQ NEXT, quadsEnd-16(SP)
	JAE  taken

quad:
	// Y0 gets the cells 0 and 2, and Y1 the cells 1 and 3. Y2 and Y3 get their shuffles.
	VPXOR EMPTY, EMPTY, EMPTY
	FIND_CELL(0)
	JAE   empty0

load0:
	VMOVDQU (ROW)(BX*1), X0
	VMOVDQU 1(SHUFFLES)(DX*1), X2
	FIND_CELL(1)
	JAE     empty1

load1:
	VMOVDQU (ROW)(BX*1), X1
	VMOVDQU 1(SHUFFLES)(DX*1), X3
	FIND_CELL(2)
	JAE     empty2

load2:
	VINSERTI128 $1, (ROW)(BX*1), Y0, Y0
	VINSERTI128 $1, 1(SHUFFLES)(DX*1), Y2, Y2
	FIND_CELL(3)
	JAE         empty3

load3:
	VINSERTI128 $1, (ROW)(BX*1), Y1, Y1
	VINSERTI128 $1, 1(SHUFFLES)(DX*1), Y3, Y3
	VPSUBB      ZEROS, Y0, Y0
	VPSUBB      ZEROS, Y1, Y1
	VPSHUFB     Y2, Y0, Y0
	VPSHUFB     Y3, Y1, Y1
	VPMAXUB     Y0, Y1, Y2
	VPSUBUSB    NINES, Y2, Y2
	VPTEST      Y2, Y2
	JNZ         done

	// Join the digits in twos, fours, eights, and at last all sixteen.
	VPMADDUBSW TENS, Y0, Y0
	VPMADDUBSW TENS, Y1, Y1
	VPMADDWD   HUNDREDS, Y0, Y0
	VPMADDWD   HUNDREDS, Y1, Y1
	VPACKUSDW  Y1, Y0, Y0
	VPMADDWD   MYRIADS, Y0, Y0
	VPSRLQ     $32, Y0, Y1
	VPMULUDQ   EIGHT_PLACES, Y0, Y0
	VPADDQ     Y1, Y0, Y0
	VPOR       EMPTY, Y0, Y0

	VEXTRACTI128 $1, Y0, X1
	MOVQ    (quad_columns+0)(NEXT), AX
	MOVQ    (quad_columns+8)(NEXT), BX
	VMOVQ   X0, (AX)(R15*8)
	VMOVHPD X0, (BX)(R15*8)
	MOVQ    (quad_columns+16)(NEXT), AX
	MOVQ    (quad_columns+24)(NEXT), BX
	VMOVQ   X1, (AX)(R15*8)
	VMOVHPD X1, (BX)(R15*8)
	ADDQ    $quad__size, NEXT
	CMPQ    NEXT, quadsEnd-16(SP)
	JB      quad

taken:
	LEAQ     1(ROW)(AT*1), ROW
	MOVQ     ROW, AX
	SUBQ     data_base+8(FP), AX
	MOVL     AX, (ENDS)(R15*4)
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

empty0:
	NOTE_EMPTY(0, load0)

empty1:
	NOTE_EMPTY(1, load1)

empty2:
	NOTE_EMPTY(2, load2)

empty3:
	NOTE_EMPTY(3, load3)

done:
	MOVQ R15, ret+40(FP)
	VZEROUPPER
	RET
