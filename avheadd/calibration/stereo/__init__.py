"""The stereo pair: measured from a chessboard, or imported from another tool's files."""
