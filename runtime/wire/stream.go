package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"cluster/runtime/model"
)

//msgp:ignore Stream Sendable Receivable frameKind

// MaxFrameBytes bounds one frame. Long replies come as many frames.
const MaxFrameBytes = 32 << 20

// MaxRequestItems bounds the items of all lists in one frame that a daemon is sent. An item of one byte can
// take a hundred once decoded. The longest command line holds fewer than half as many words.
const MaxRequestItems = 1 << 19

// ErrBroken reports a stream that stopped without an end or error frame.
var ErrBroken = errors.New("connection lost")

// ErrHungUp is how a connection's Read says that the other side has left for good. Receive takes it for an
// end frame, and drops a frame that was cut short.
var ErrHungUp = errors.New("the caller has gone")

// Sendable is a message that can be encoded.
type Sendable = msgp.Marshaler

// Receivable is a message that can be decoded into.
type Receivable = msgp.Unmarshaler

type frameKind byte

const (
	messageFrame frameKind = 1 + iota
	endFrame
	errorFrame

	prefixBytes = 5
)

// Stream frames messages on a connection. One goroutine may send while another receives.
type Stream struct {
	conn     io.ReadWriter
	received []byte // read from conn and not consumed yet
	buffer   []byte // backs received
	queued   []byte
	maxItems int // of the lists in a frame that is received
}

// NewStream returns a Stream on conn, which the caller still owns.
func NewStream(conn io.ReadWriter) *Stream { return &Stream{conn: conn, maxItems: MaxFrameBytes} }

// NewServedStream is NewStream for a daemon's side of a request. It refuses frames beyond MaxRequestItems.
func NewServedStream(conn io.ReadWriter) *Stream {
	return &Stream{conn: conn, maxItems: MaxRequestItems}
}

// Queue adds a message to the next write.
func (s *Stream) Queue(message Sendable) error { return s.queue(messageFrame, message) }

// Send writes what is queued and then message.
func (s *Stream) Send(message Sendable) error {
	if err := s.Queue(message); err != nil {
		return err
	}
	return s.Flush()
}

// End writes what is queued and then tells the other side that no more follows: all is well if result is
// nil, and otherwise its Receive returns model.ErrorOf(result).
func (s *Stream) End(result error) error {
	if result == nil {
		s.queued = append(s.queued, byte(endFrame), 0, 0, 0, 0)
	} else if err := s.queue(errorFrame, model.ErrorOf(result)); err != nil {
		return err
	}
	return s.Flush()
}

// Flush writes what is queued.
func (s *Stream) Flush() error {
	if len(s.queued) == 0 {
		return nil
	}
	_, err := s.conn.Write(s.queued)
	s.queued = s.queued[:0]
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	return nil
}

func (s *Stream) queue(kind frameKind, message Sendable) error {
	start := len(s.queued)
	frame, err := message.MarshalMsg(append(s.queued, byte(kind), 0, 0, 0, 0))
	if err != nil {
		return fmt.Errorf("encode %T: %w", message, err)
	}
	size := len(frame) - start - prefixBytes
	if size > MaxFrameBytes {
		return tooLarge(size)
	}
	binary.BigEndian.PutUint32(frame[start+1:], uint32(size))
	s.queued = frame
	return nil
}

// Receive decodes the next message into a zero value. It returns io.EOF after the other side's End(nil),
// a *model.Error after End with an error, and an error that wraps ErrBroken if the connection stops first.
func (s *Stream) Receive(message Receivable) error {
	if err := s.fill(prefixBytes); err != nil {
		return err
	}
	kind, size := frameKind(s.received[0]), int(binary.BigEndian.Uint32(s.received[1:]))
	if size > MaxFrameBytes {
		return tooLarge(size)
	}
	if err := s.fill(prefixBytes + size); err != nil {
		return err
	}
	body := s.received[prefixBytes : prefixBytes+size]
	s.received = s.received[prefixBytes+size:]
	switch kind {
	case messageFrame:
		return s.decode(body, message)
	case endFrame:
		return io.EOF
	case errorFrame:
		refusal := new(model.Error)
		if err := s.decode(body, refusal); err != nil {
			return err
		}
		return refusal
	}
	return model.CodeProtocol.With(fmt.Sprintf("unknown kind of frame %d", kind))
}

// Unread returns the bytes that were read from the connection beyond the last frame, for a caller that
// goes on to use the connection directly.
func (s *Stream) Unread() []byte { return s.received }

// fill reads until n bytes are waiting. The buffer grows with what has arrived, not with what was announced.
func (s *Stream) fill(n int) error {
	const minRead = 4096
	if len(s.received) >= n {
		return nil
	}
	s.buffer = append(s.buffer[:0], s.received...)
	for len(s.buffer) < n {
		s.buffer = slices.Grow(s.buffer, max(minRead, min(n-len(s.buffer), 4*len(s.buffer))))
		count, err := s.conn.Read(s.buffer[len(s.buffer):cap(s.buffer)])
		s.buffer = s.buffer[:len(s.buffer)+count]
		s.received = s.buffer
		if errors.Is(err, ErrHungUp) && len(s.buffer) < n {
			return io.EOF
		} else if err != nil && len(s.buffer) < n {
			// The cause is only named: wrapped, io.EOF would pass for a proper end.
			return fmt.Errorf("%w: %s", ErrBroken, err.Error())
		}
	}
	return nil
}

func (s *Stream) decode(body []byte, message Receivable) error {
	// The generated decoders allocate what a list's header announces, so the items are counted first.
	items, err := countItems(body)
	if err == nil && items > s.maxItems {
		return model.CodeTooLarge.With(fmt.Sprintf("a request of %d list items is over the limit of %d", items, s.maxItems))
	} else if err == nil {
		_, err = message.UnmarshalMsg(body)
	}
	if err != nil {
		return model.CodeProtocol.With(fmt.Sprintf("decode %T: %v", message, err))
	}
	return nil
}

// countItems returns how many items the lists in an encoded value hold together, and proves that all are there.
func countItems(body []byte) (items int, err error) {
	for values := 1; values > 0 && err == nil; values-- {
		var size uint32
		switch msgp.NextType(body) {
		case msgp.ArrayType:
			size, body, err = msgp.ReadArrayHeaderBytes(body)
			items, values = items+int(size), values+int(size)
		case msgp.MapType:
			size, body, err = msgp.ReadMapHeaderBytes(body)
			values += 2 * int(size)
		default:
			body, err = msgp.Skip(body)
		}
	}
	return items, err
}

func tooLarge(size int) error {
	return model.CodeTooLarge.With(fmt.Sprintf("a message of %d bytes is over the limit of %d", size, MaxFrameBytes))
}
