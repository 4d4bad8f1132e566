package crdt

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func fullMessage() Message {
	message := setOf(universe).Answer(setEpoch, setOf(universe[2:]).Offer(setEpoch).Sync)[0]
	for i := range 40 {
		message.Records = append(message.Records, setSigner(1).Sign(setEpoch, setEpoch+1, Claim{Epoch: Epoch(i)}))
	}
	message.WantRoster, message.WantStanding = true, true
	message.Standing = &Standing{Digest: Sum(nil), Checking: true}
	return message
}

func TestMessageSurvivesTheWire(t *testing.T) {
	for _, sent := range []Message{{}, fullMessage()} {
		got, err := DecodeMessage(sent.Encode(), Open)
		require.NoError(t, err)
		require.Equal(t, sent, got)
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	withSpans := func(spans ...span) []byte { return Message{Sync: Sync{spans}}.Encode() }
	everything := span{To: lastBound, Kind: spanHave}
	forged := fullMessage()
	forged.Records[39].encoded[signatureStart]++
	for want, data := range map[string][]byte{
		"cannot be 0 bytes":     nil,
		"cannot be 524289":      make([]byte, MaxMessageBytes+1),
		"upgrade qedmesh":       {messageVersion + 1, 0xa0},
		"signature":             forged.Encode(),
		"out of order":          withSpans(everything, everything),
		"bad bounds":            withSpans(span{From: lastBound, Kind: spanHave}),
		"nothing that is known": withSpans(span{To: lastBound, Kind: spanDigest}),
		"list of spans":         withSpans(make([]span, maxSpans+1)...),
		"list of records":       Message{Records: slices.Repeat([]*Record{{}}, maxMessageRecords+1)}.Encode(),
	} {
		_, err := DecodeMessage(data, Open)
		require.ErrorContains(t, err, want)
	}
}

func TestSplitKeepsEverything(t *testing.T) {
	require.Empty(t, Message{}.Split())
	parts := Message{Records: universe, WantRoster: true}.Split()
	var records []*Record
	for i, part := range parts {
		require.LessOrEqual(t, len(part.Encode()), MaxMessageBytes)
		require.Equal(t, i == len(parts)-1, part.WantRoster)
		records = append(records, part.Records...)
	}
	require.True(t, slices.Equal(universe, records))
}

func FuzzDecodeMessage(f *testing.F) {
	f.Add(fullMessage().Encode())
	f.Add(NewSet().Offer(setEpoch).Encode())
	f.Add(setOf(universe[:9]).Offer(setEpoch).Encode())
	set := setOf(durables(200), universe[:4])
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := DecodeMessage(data, Decode)
		if err != nil {
			return
		}
		_, err = DecodeMessage(message.Encode(), Decode)
		require.NoError(t, err)
		for _, reply := range set.Answer(setEpoch, message.Sync) {
			require.NoError(t, reply.Sync.validate())
		}
	})
}
