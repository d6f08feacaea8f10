//! An agent that finds things by a colour named in the description, and abstains when none is.

mod json; // So that rustc alone builds this. In a Cargo project, use serde_json.

use json::Json;
use std::error::Error;
use std::io::BufRead;

const HELLO: &str = r#""protocol": 1, "methods": ["direct", "marks", "refine"], "frames": "rgb",
    "declaration": {"runtime": {"colour_agent": "1"}, "provider": "cpu", "precision": "uint8"}"#;

struct Frame {
    rgb: Vec<u8>,
    width: usize,
    height: usize,
}

impl Frame {
    fn read(frame: &Json) -> std::io::Result<Frame> {
        let (width, height) = (frame.get("width").number() as usize, frame.get("height").number() as usize);
        Ok(Frame { rgb: std::fs::read(frame.get("path").text())?, width, height })
    }

    /// The centres of the pixels in a box where one channel is far brighter than the others.
    fn matches(&self, channel: usize, area: [f64; 4], step: usize) -> Vec<(f64, f64)> {
        let mut found = Vec::new();
        for y in (area[1] as usize..self.height.min(area[3] as usize)).step_by(step) {
            for x in (area[0] as usize..self.width.min(area[2] as usize)).step_by(step) {
                let pixel = &self.rgb[3 * (y * self.width + x)..][..3];
                if (0..3).all(|other| other == channel || pixel[channel].saturating_sub(pixel[other]) > 80) {
                    found.push((x as f64 + 0.5, y as f64 + 0.5));
                }
            }
        }
        found
    }

    fn centre(&self, channel: usize, area: [f64; 4], step: usize) -> Option<(f64, f64)> {
        let found = self.matches(channel, area, step);
        let (x, y) = found.iter().copied().reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        Some((x / found.len() as f64, y / found.len() as f64))
    }
}

/// The fields of the response, but for its id.
fn answer(request: &Json) -> Result<String, Box<dyn Error>> {
    let method = request.get("method").text();
    match method {
        "hello" => return Ok(HELLO.replace('\n', "")),
        "direct" | "marks" | "refine" => {}
        _ => return Err("unknown method".into()),
    }
    let frame = Frame::read(request.get("frame"))?;
    let description = request.get("description").text().to_lowercase();
    let channel = ["red", "green", "blue"].iter().position(|name| description.split(' ').any(|word| word == *name));
    if method == "marks" {
        let counts = request.get("marks").items().iter().filter_map(|mark| {
            let area = [0, 1, 2, 3].map(|i| mark.get("box").items()[i].number());
            Some((frame.matches(channel?, area, 1).len(), mark.get("number").number() as i64))
        });
        let best = counts.filter(|(count, _)| *count > 0).max();
        return Ok(format!(r#""mark": {}"#, best.map_or("null".into(), |(_, number)| number.to_string())));
    }
    let point = channel.and_then(|channel| {
        let (x, y) = frame.centre(channel, [0.0, 0.0, f64::MAX, f64::MAX], 4)?;
        let crop = [x - 150.0, y - 150.0, x + 150.0, y + 150.0];
        let fine = if method == "refine" { frame.centre(channel, crop, 1) } else { None };
        fine.or(Some((x, y)))
    });
    Ok(format!(r#""point": {}"#, point.map_or("null".into(), |(x, y)| format!("[{x}, {y}]"))))
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in std::io::stdin().lock().lines() {
        let request = json::parse(&line?).ok_or("the request is not JSON")?;
        let fields = answer(&request).unwrap_or_else(|error| format!(r#""error": {:?}"#, error.to_string()));
        // Rust flushes standard output at each line. Most languages need to be told to.
        println!(r#"{{"id": {}, {fields}}}"#, request.get("id").number());
    }
    Ok(())
}
