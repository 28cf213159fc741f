//! The plot of polls against lag, as SVG.

use crate::Point;

const MAX_POLLS: f64 = 28.0;
const MAX_LAG: f64 = 22.0;

fn x(polls: f64) -> f64 {
    60.0 + polls / MAX_POLLS * 640.0
}

fn y(lag: f64) -> f64 {
    370.0 - lag / MAX_LAG * 350.0
}

fn text(x: f64, y: f64, style: &str, words: impl std::fmt::Display) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" {style}>{words}</text>"#)
}

pub(crate) fn draw(rows: &[(&str, Point)]) -> String {
    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 420" font-family="sans-serif" font-size="12">"#.to_owned(),
        r#"<rect width="720" height="420" fill="white"/>"#.to_owned(),
        r#"<path d="M60 20V370H700" fill="none" stroke="black"/>"#.to_owned(),
        text(380.0, 408.0, r#"text-anchor="middle""#, "mean polls for each operation"),
        text(-195.0, 20.0, r#"text-anchor="middle" transform="rotate(-90)""#, "mean seconds from finish to notice"),
    ];
    for tick in (0..=25).step_by(5).map(f64::from) {
        parts.push(text(x(tick), 386.0, r#"text-anchor="middle""#, tick));
        parts.extend(
            (tick <= MAX_LAG).then(|| text(52.0, y(tick) + 4.0, r#"text-anchor="end""#, tick)),
        );
    }
    for score in [40.0, 80.0, 120.0] {
        let polls = (0..=60)
            .map(|step| score / MAX_LAG + f64::from(step) / 60.0 * (MAX_POLLS - score / MAX_LAG));
        let points: Vec<_> = polls
            .map(|polls| format!("{:.0},{:.0}", x(polls), y(score / polls)))
            .collect();
        parts.push(format!(
            r#"<polyline points="{}" fill="none" stroke="lightgray"/>"#,
            points.join(" ")
        ));
        parts.push(text(
            700.0,
            y(score / MAX_POLLS) - 6.0,
            r#"text-anchor="end" fill="gray""#,
            format_args!("score {score}"),
        ));
    }
    for (name, point) in rows {
        let (x, y) = (x(point.polls), y(point.lag));
        let is_ours = name.starts_with("cloud-settle");
        let colour = if is_ours { "mediumblue" } else { "dimgray" };
        // A label goes to the right, unless another point is in its way.
        let is_in_the_way = |it: &Point| it.polls > point.polls && (it.lag - point.lag).abs() < 1.0;
        let (anchor, dx) = if rows.iter().any(|(_, other)| is_in_the_way(other)) {
            ("end", -9.0)
        } else {
            ("start", 9.0)
        };
        parts.push(format!(
            r#"<circle cx="{x:.0}" cy="{y:.0}" r="5" fill="{colour}"/>"#
        ));
        let style = format!(r#"fill="{colour}" text-anchor="{anchor}""#);
        parts.push(text(
            x + dx,
            y + 4.0,
            &style,
            format_args!("{name}: {:.0}", point.score()),
        ));
    }
    parts.join("\n") + "\n</svg>\n"
}
