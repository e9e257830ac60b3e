//! Keeps a stream's head, its tail and the evidence between them, in bounded memory.

use std::ops::Range;

pub struct Capped {
    /// The size of each of the three parts.
    part: usize,
    /// The head, and then the evidence with a marker at each gap.
    kept: Vec<u8>,
    /// The offset in the stream up to which `kept` reaches.
    kept_to: u64,
    tail: Vec<u8>,
    total: u64,
}

impl Capped {
    pub fn new(part: usize) -> Capped {
        Capped { part, kept: Vec::new(), kept_to: 0, tail: Vec::new(), total: 0 }
    }

    /// `evidence` must hold every stretch that lies more than a part's length back.
    pub fn push(&mut self, bytes: &[u8], evidence: &[Range<u64>]) {
        let (head, rest) = bytes.split_at(bytes.len().min((self.part as u64).saturating_sub(self.total) as usize));
        self.kept.extend_from_slice(head);
        self.kept_to += head.len() as u64;
        self.tail.extend_from_slice(rest);
        self.total += bytes.len() as u64;
        if self.tail.len() >= 2 * self.part {
            self.shed(evidence);
        }
    }

    fn tail_start(&self) -> u64 {
        self.total - self.tail.len() as u64
    }

    fn shed(&mut self, evidence: &[Range<u64>]) {
        let surplus = self.tail.len() - self.part;
        let length =
            memchr::memrchr(b'\n', &self.tail[surplus / 2..surplus]).map_or(surplus, |at| surplus / 2 + at + 1);
        let start = self.tail_start();
        for span in evidence {
            let (from, to) = (span.start.max(start).max(self.kept_to), span.end.min(start + length as u64));
            if from < to && self.kept.len() < 2 * self.part {
                self.mark_gap(from);
                self.kept.extend_from_slice(&self.tail[(from - start) as usize..(to - start) as usize]);
                self.kept_to = to;
            }
        }
        self.tail.drain(..length);
    }

    fn mark_gap(&mut self, resume_at: u64) {
        if resume_at > self.kept_to {
            self.kept.extend(format!("\n[floe: {} bytes left out]\n", resume_at - self.kept_to).bytes());
        }
    }

    /// The stream from an offset on, as far as it is still here, and the offset of its end.
    pub fn since(&self, offset: u64) -> (Vec<u8>, u64) {
        let head = &self.kept[..self.kept.len().min(self.part)];
        let skipped = offset.saturating_sub(self.tail_start()).min(self.tail.len() as u64);
        ([&head[offset.min(head.len() as u64) as usize..], &self.tail[skipped as usize..]].concat(), self.total)
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.mark_gap(self.tail_start());
        self.kept.extend_from_slice(&self.tail);
        self.kept
    }
}

/// The part of what [`Capped`] kept that stood at or after an offset of the stream.
pub fn kept_since(kept: &[u8], offset: u64) -> &[u8] {
    let gap = regex::bytes::Regex::new(r"(?-u)\n\[floe: (\d+) bytes left out\]\n").expect("a valid pattern");
    let (mut start, mut position) = (0, 0);
    for found in gap.captures_iter(kept) {
        let (marker, left_out) = (found.get_match(), String::from_utf8_lossy(&found[1]).parse::<u64>().unwrap_or(0));
        let resumes_at = (position + (marker.start() - start) as u64).saturating_add(left_out);
        if offset < resumes_at {
            return &kept[marker.start().min(start + (offset - position) as usize)..];
        }
        (start, position) = (marker.end(), resumes_at);
    }
    kept[start..].get((offset - position) as usize..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stream_keeps_its_head_evidence_and_tail() {
        let stream: String = (0..1000).map(|n| format!("{n:03}\n")).collect();
        let mut capped = Capped::new(16);
        stream.as_bytes().chunks(4).for_each(|line| capped.push(line, std::slice::from_ref(&(2000..2007))));
        let text = String::from_utf8(capped.into_bytes()).unwrap();
        assert_eq!(kept_since(text.as_bytes(), 3992), b"998\n999\n");
        let gap = |bytes: u32| format!("\n[floe: {bytes} bytes left out]\n");
        assert_eq!(text, format!("000\n001\n002\n003\n{}500\n501{}996\n997\n998\n999\n", gap(1984), gap(1977)));
    }

    #[test]
    fn a_short_stream_is_kept_whole() {
        let mut capped = Capped::new(4);
        capped.push(b"abcdefghij", &[]);
        assert_eq!(capped.since(2), (b"cdefghij".to_vec(), 10));
        assert_eq!(capped.into_bytes(), b"abcdefghij");
    }
}
