//! Just enough JSON to read screengauge's requests, which have no spaces between their parts.

use std::iter::Peekable;
use std::str::Chars;

pub enum Json {
    Other,
    Number(f64),
    Text(String),
    /// An array's items, or an object's keys and values in turn.
    Items(Vec<Json>),
}

impl Json {
    pub fn get(&self, key: &str) -> &Json {
        self.items().chunks(2).find(|pair| pair[0].text() == key).map_or(&Json::Other, |pair| &pair[1])
    }

    pub fn number(&self) -> f64 {
        if let Json::Number(number) = self { *number } else { f64::NAN }
    }

    pub fn text(&self) -> &str {
        if let Json::Text(text) = self { text } else { "" }
    }

    pub fn items(&self) -> &[Json] {
        if let Json::Items(items) = self { items } else { &[] }
    }
}

pub fn parse(line: &str) -> Option<Json> {
    value(&mut line.chars().peekable())
}

fn value(chars: &mut Peekable<Chars>) -> Option<Json> {
    let mut text = String::new();
    match chars.next()? {
        '[' | '{' => {
            let mut items = Vec::new();
            while chars.next_if(|c| "]}".contains(*c)).is_none() {
                items.push(value(chars)?);
                chars.next_if(|c| ",:".contains(*c));
            }
            Some(Json::Items(items))
        }
        '"' => loop {
            match chars.next()? {
                '"' => return Some(Json::Text(text)),
                '\\' => text.push(match chars.next()? {
                    'u' => char::from_u32(u32::from_str_radix(&chars.take(4).collect::<String>(), 16).ok()?)?,
                    'b' | 'f' | 'n' | 'r' | 't' => ' ',
                    other => other,
                }),
                other => text.push(other),
            }
        },
        first => {
            text.push(first);
            text.extend(std::iter::from_fn(|| chars.next_if(|c| !",]}".contains(*c))));
            Some(text.parse().map_or(Json::Other, Json::Number))
        }
    }
}
