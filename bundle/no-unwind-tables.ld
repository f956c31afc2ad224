/* Release builds abort on a panic, so unwind tables are never read. The unwinder keeps its
   own: without them, RUST_BACKTRACE=1 would turn every error into a crash. */
SECTIONS { /DISCARD/ : { *.rcgu.o(.eh_frame) *sqlite3.o(.eh_frame) } } INSERT BEFORE .text;
