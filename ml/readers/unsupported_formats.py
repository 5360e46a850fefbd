"""Formats that are not read, but are recognised so that a refusal can name them."""

import re
from pathlib import Path

ARCHIVE = "This is {}, which cannot be opened. Unpack it, or pack it as a zip, tar or 7z."
DOCUMENT = "This is {}. Save its tables as CSV or Excel files, and its pictures as JPEG or PNG."
IMAGE = "This is {}, which cannot be read. Convert it to PNG, TIFF or JPEG."
VIDEO = "This is {}, which cannot be read. Convert it to MP4 or MKV."
SOUND = "This file holds sound but no video. Export it again with the picture."
REFUSALS = {
    rb"Rar!\x1a\x07": ARCHIVE.format("a RAR archive"),
    rb"\x28\xb5\x2f\xfd": ARCHIVE.format("a Zstandard archive"),
    rb"\x04\x22\x4d\x18": ARCHIVE.format("an LZ4 archive"),
    rb"LZIP\x01": ARCHIVE.format("an lzip archive"),
    rb"\x1f\x9d[\x89-\x90]": ARCHIVE.format("a Unix compress (.Z) archive"),
    rb"MSCF\0\0\0\0": ARCHIVE.format("a Windows cabinet (CAB) archive"),
    rb"PK\x07\x08": ARCHIVE.format("one part of a split zip"),
    rb".{32769}CD001\x01": ARCHIVE.format("an ISO disc image"),
    rb"%PDF-": DOCUMENT.format("a PDF document"),
    rb"\{\\rtf": DOCUMENT.format("an RTF document"),
    rb"PK\x03\x04.{26}mimetype[\w/.]+opendocument\.(text|presentation)": DOCUMENT.format(
        "an OpenDocument text or presentation"
    ),
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": IMAGE.format("a JPEG 2000 image"),
    rb"\0\0\0\x0cJXL ": IMAGE.format("a JPEG XL image"),
    rb"8BPS\0": IMAGE.format("a Photoshop image"),
    rb"\x76\x2f\x31\x01": IMAGE.format("an OpenEXR image"),
    rb"FFF\0": "This is a FLIR radiometric file. Export it as TIFF from the camera's software.",
    rb"OggS\0.{23}\x80theora": VIDEO.format("an Ogg video"),
    rb"\.RMF\0": VIDEO.format("a RealMedia video"),
    rb"YUV4MPEG2 ": VIDEO.format("a Y4M video"),
    rb"DKIF\0": VIDEO.format("an IVF video"),
    rb"nut/multimedia": VIDEO.format("a NUT video"),
    rb"RIFF.{4}WAVE|FORM.{4}AIF|ID3[\x02-\x04]|fLaC[\0\x80]|OggS\0|\xff[\xf1\xf3\xf9\xfb]": SOUND,
    rb"(\xef\xbb\xbf)?#EXTM3U|ffconcat version": (
        "This is a playlist, not a video. Add the video files that it lists."
    ),
    rb"SQLite format 3\0": "This is an SQLite database. Export its table as a CSV file.",
    rb"PAR1\x15": "This is a Parquet file. Export its table as a CSV file.",
    rb"MZ.\0|\x7fELF": "This is a program. If it holds a recording, export that as MP4.",
}


def unsupported_format(path: Path) -> str | None:
    """The refusal for this file, if it is in one of these formats."""
    with path.open("rb") as file:
        start = file.read(2**16)
    return next((why for mark, why in REFUSALS.items() if re.match(mark, start, re.S)), None)
