from hypothesis import given
from hypothesis import strategies as st

from ml.readers.cameras.rtsp_messages import Message, split

ANSWER = b"RTSP/1.0 200 OK\r\nCSeq: 2\r\nContent-Length: 6\r\n\r\n$\0\0\0v="
VIDEO = b"$\0\0\x14" + b"RTSP/1.0 401 No\r\n\r\n$"


@given(st.lists(st.sampled_from([ANSWER, VIDEO, b"\r\n"]), max_size=8), st.integers(1, 90))
def test_messages_and_video_are_told_apart_however_they_arrive(sent, size):
    whole, received, parts = b"".join(sent), bytearray(), []
    for start in range(0, len(whole), size):
        received += whole[start : start + size]
        parts += split(received)

    assert b"".join(map(bytes, parts)) == b"".join(each for each in sent if each != b"\r\n")
    assert [each.status for each in parts if isinstance(each, Message)] == [200] * sent.count(
        ANSWER
    )
