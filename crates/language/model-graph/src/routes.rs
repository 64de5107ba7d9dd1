//! The arrows' routes. They run straight through the rows of nodes and bend only between rows, so
//! none passes behind a node.

use std::collections::BTreeMap;

use crate::layout::{Frame, Point};

const PORT_SPACING: f64 = 18.0;

/// An edge between different nodes, with the points that the layout kept free for it.
pub struct Lane {
    pub from: usize,
    pub to: usize,
    pub points: Vec<Point>,
}

/// The top and bottom of each row, by its middle.
type Rows = BTreeMap<i64, (f64, f64)>;

fn row_key(y: f64) -> i64 {
    y.round() as i64
}

/// Each route is a start, and then two control points and an end for each cubic curve.
pub fn routes(nodes: &[Frame], lanes: &[Lane]) -> Vec<Vec<Point>> {
    let mut rows = Rows::new();
    for node in nodes {
        let row = rows.entry(row_key(node.middle().1)).or_insert((node.top, node.bottom()));
        *row = (row.0.min(node.top), row.1.max(node.bottom()));
    }
    let mut crossings: Vec<_> = lanes.iter().map(|lane| crossings(lane, nodes, &rows)).collect();
    spread_ports(nodes, lanes, &mut crossings);
    let route = |(lane, crossings): (&Lane, Vec<Point>)| {
        let (from, to) = (nodes[lane.from], nodes[lane.to]);
        let descends = from.top < to.top;
        let sides = |&(x, y): &Point| {
            let (top, bottom) = rows[&row_key(y)];
            if descends { [(x, top), (x, bottom)] } else { [(x, bottom), (x, top)] }
        };
        let mut stops: Vec<Point> = crossings.iter().flat_map(sides).collect();
        let last = stops.len() - 1;
        (stops[0].1, stops[last].1) =
            if descends { (from.bottom(), to.top) } else { (from.top, to.bottom()) };
        curve_through(stops)
    };
    lanes.iter().zip(crossings).map(route).collect()
}

/// Where an edge meets the middle of each row, those of its own nodes included.
fn crossings(lane: &Lane, nodes: &[Frame], rows: &Rows) -> Vec<Point> {
    let inner = lane.points.get(1..lane.points.len().max(1) - 1).unwrap_or_default();
    let passes = inner.iter().copied().filter(|&(_, y)| rows.contains_key(&row_key(y)));
    [nodes[lane.from].middle()].into_iter().chain(passes).chain([nodes[lane.to].middle()]).collect()
}

/// Sets the ends that share a side of a node apart, in the order in which they lead away.
fn spread_ports(nodes: &[Frame], lanes: &[Lane], crossings: &mut [Vec<Point>]) {
    let mut sides: BTreeMap<(usize, bool), Vec<_>> = BTreeMap::new();
    for (edge, (lane, points)) in lanes.iter().zip(&*crossings).enumerate() {
        let last = points.len() - 1;
        for (node, end, next) in [(lane.from, 0, 1), (lane.to, last, last - 1)] {
            let is_below = points[next].1 > points[end].1;
            sides.entry((node, is_below)).or_default().push((points[next].0, edge, end));
        }
    }
    for ((node, _), mut ends) in sides {
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = ends.len() as f64;
        let spacing = PORT_SPACING.min(0.7 * nodes[node].width / count);
        for (place, (_, edge, end)) in ends.into_iter().enumerate() {
            crossings[edge][end].0 += (place as f64 - (count - 1.0) / 2.0) * spacing;
        }
    }
}

/// Leaves and reaches each stop upright, and ends with a straight piece under the arrowhead.
fn curve_through(mut stops: Vec<Point>) -> Vec<Point> {
    const ARROWHEAD: f64 = 7.0;
    stops.dedup_by(|a, b| (a.1 - b.1).abs() < 0.01);
    if let [.., before, (x, y)] = stops[..]
        && (y - before.1).abs() > 2.0 * ARROWHEAD
    {
        stops.insert(stops.len() - 1, (x, y - ARROWHEAD.copysign(y - before.1)));
    }
    let curve = |pair: &[Point]| {
        let halfway = (pair[0].1 + pair[1].1) / 2.0;
        [(pair[0].0, halfway), (pair[1].0, halfway), pair[1]]
    };
    [stops[0]].into_iter().chain(stops.windows(2).flat_map(curve)).collect()
}

/// Points close together along a route.
pub fn points_along(route: &[Point]) -> impl Iterator<Item = Point> {
    const STEPS: u32 = 64;
    route.windows(4).step_by(3).flat_map(|curve| {
        (0..=STEPS).map(move |step| {
            let done = f64::from(step) / f64::from(STEPS);
            let left = 1.0 - done;
            let weights =
                [left.powi(3), 3.0 * left * left * done, 3.0 * left * done * done, done.powi(3)];
            let add = |(x, y): Point, (weight, point): (f64, &Point)| {
                (x + weight * point.0, y + weight * point.1)
            };
            weights.into_iter().zip(curve).fold((0.0, 0.0), add)
        })
    })
}
