//! Reads scenario files, and finds the line and the key of any mistake.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde_json::value::RawValue;
use serde_path_to_error::Segment;

use super::format::ScenarioFile;
use super::{Scenario, ScenarioError};

pub(super) fn path(path: &Path) -> Result<Vec<Scenario>, ScenarioError> {
    let mut scenarios = Vec::new();
    for name in files(path).map_err(|error| ScenarioError::in_file(path, error))? {
        scenarios.extend(file(&name)?);
    }
    if scenarios.is_empty() {
        return Err(ScenarioError::in_file(path, "no scenario found"));
    }
    Ok(scenarios)
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?.path();
        // Editors and macOS leave hidden files that share the extension.
        let hidden = entry
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with('.'));
        if !hidden && (entry.is_dir() || is(&entry, "json") || is(&entry, "jsonl")) {
            found.extend(files(&entry)?);
        }
    }
    found.sort();
    Ok(found)
}

fn is(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn file(path: &Path) -> Result<Vec<Scenario>, ScenarioError> {
    let text = fs::read(path)
        .and_then(decode)
        .map_err(|error| ScenarioError::in_file(path, error))?;
    let text = normalise(&text);
    let parse = |(lines_before, text): (usize, &str)| {
        document(text).map_err(|error| ScenarioError {
            file: Some(path.to_owned()),
            line: error.line.map(|line| line + lines_before),
            ..error
        })
    };
    if is(path, "jsonl") {
        text.lines()
            .enumerate()
            .filter(|(_, line)| !line.trim().is_empty())
            .map(parse)
            .collect()
    } else {
        Ok(vec![parse((0, &text))?])
    }
}

/// UTF-8, or UTF-16 with a byte order mark, which is what Windows PowerShell's `>` writes.
fn decode(bytes: Vec<u8>) -> io::Result<String> {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes)
                .map_err(|error| io::Error::other(format!("save the file as UTF-8: {error}")));
        }
    };
    let units: Vec<u16> = bytes
        .chunks_exact(2)
        .map(|pair| unit([pair[0], pair[1]]))
        .collect();
    String::from_utf16(&units).map_err(io::Error::other)
}

pub(super) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

pub(super) fn document(text: &str) -> Result<Scenario, ScenarioError> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let document: ScenarioFile =
        serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
            let path: Vec<Segment> = error.path().iter().cloned().collect();
            unreadable(text, &path, error.inner())
        })?;
    deserializer
        .end()
        .map_err(|error| unreadable(text, &[], &error))?;
    match contradiction(&document) {
        Some((path, message)) => Err(mistake(line_of(text, &path), &path, message)),
        None => Ok(Scenario(Arc::new(document))),
    }
}

/// Finds a mistake that involves more than one value, such as two routes for one request.
fn contradiction(document: &ScenarioFile) -> Option<(Vec<Segment>, String)> {
    let key = |name: &str| Segment::Map {
        key: name.to_owned(),
    };
    if document.own_route().is_none() {
        let message = format!("no route answers this {}", document.call.method.0);
        return Some((vec![key("call"), key("url")], message));
    }
    document
        .routes
        .iter()
        .enumerate()
        .find_map(|(index, route)| {
            let at = |name| vec![key("routes"), Segment::Seq { index }, key(name)];
            let mut owners = route
                .url
                .iter()
                .filter_map(|url| document.route(&route.method.0, &url.address));
            if let Some(earlier) = owners.find(|owner| *owner != index) {
                return Some((
                    at("url"),
                    format!("routes[{earlier}] already answers this request"),
                ));
            }
            (route.min_calls? > route.max_calls?)
                .then(|| (at("min_calls"), "it is more than `max_calls`".to_owned()))
        })
}

fn unreadable(text: &str, path: &[Segment], error: &serde_json::Error) -> ScenarioError {
    let position = format!(" at line {} column {}", error.line(), error.column());
    let message = error.to_string().trim_end_matches(&position).to_owned();
    // Serde reports where it stopped reading, which for a checked value is past its end.
    let line = error.is_data().then(|| line_of(text, path)).flatten();
    mistake(line.or(Some(error.line().max(1))), path, message)
}

fn mistake(line: Option<usize>, path: &[Segment], message: String) -> ScenarioError {
    let key: String = path
        .iter()
        .map(|segment| match segment {
            Segment::Seq { index } => format!("[{index}]"),
            Segment::Map { key } => format!(".{key}"),
            _ => String::new(),
        })
        .collect();
    ScenarioError {
        file: None,
        line,
        key: key.strip_prefix('.').map(str::to_owned),
        message,
    }
}

/// The line on which the value at `path` starts.
fn line_of(text: &str, path: &[Segment]) -> Option<usize> {
    let mut value = text.trim_start();
    for segment in path {
        let inner: &RawValue = match segment {
            Segment::Seq { index } => serde_json::from_str::<Vec<&RawValue>>(value)
                .ok()?
                .get(*index)
                .copied()?,
            Segment::Map { key } => serde_json::from_str::<HashMap<String, _>>(value)
                .ok()?
                .remove(key)?,
            _ => break,
        };
        value = inner.get();
    }
    // A borrowed `RawValue` is a slice of `text`.
    let offset = value.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    Some(text.get(..offset)?.matches('\n').count() + 1)
}
