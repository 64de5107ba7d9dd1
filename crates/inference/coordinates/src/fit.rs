//! Fitting the messages, and how they change with the hyperparameters, to some warm-up draws.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use stan_density::{Density, Point, Stopped};

use crate::curvature::{Curvature, Message};
use crate::formulas::{Slot, Step};
use crate::hierarchy::Hierarchy;
use crate::layout::{Column, KEPT, Layout};
use crate::mapping::{Coordinates, Element, Entry, Kept, LANES, Mapped, Mapping};
use crate::messages::{VAGUENESS, eliminate};

/// The step of a finite difference in a hyperparameter, as a share of its spread up to 1.
const SHIFT: f64 = 0.1;
/// A non-centred effect is not placed further out than this many times its largest draw.
const FARTHEST: f64 = 2.0;
/// Hessians are averaged over this many pairs of draws, or as many as the gradients allow.
const MOST_PAIRS: usize = 4;
const AFFORDABLE_GRADIENTS: usize = 2000;
const GRADIENTS_FOR_WIDTHS: usize = 15;
/// A precision follows the square of a scale. A steeper slope is an artefact of the place.
const STEEPEST: f64 = 2.5;
/// A coupling is left out if it moves the effect by less than this many of its widths.
const NEGLIGIBLE: f64 = 1e-4;

/// Warm-up draws from one region.
struct Pilot {
    positions: Vec<Vec<f64>>,
    /// At some of them.
    gradients: Vec<Vec<f64>>,
}

impl Pilot {
    fn new(own: &[Vec<f64>], density: &mut Mapped) -> Result<Pilot, Stopped> {
        let mut positions = own.to_vec();
        positions.iter_mut().for_each(|position| density.mapping.enter(position));
        let some = positions.iter().step_by(positions.len().div_ceil(GRADIENTS_FOR_WIDTHS));
        let gradients = some.map(|position| Ok(Point::at(density, position.clone())?.gradient));
        Ok(Pilot { gradients: gradients.collect::<Result<_, _>>()?, positions })
    }
}

/// The middle of a pilot. An effect's *value* is its coordinate times its multiplier.
pub(crate) struct Centre {
    pub position: Vec<f64>,
    /// The standard deviation of each coordinate.
    pub spreads: Vec<f64>,
    /// About that of each coordinate given all the others.
    pub widths: Vec<f64>,
    /// The largest size that each coordinate may be given.
    limits: Vec<f64>,
    /// The values in each draw.
    draws: Vec<Vec<f64>>,
    multipliers: Vec<f64>,
}

/// The formulas at a position.
struct Evaluation<'a> {
    hierarchy: &'a Hierarchy,
    steps: Vec<Step>,
    values: Vec<f64>,
}

impl<'a> Evaluation<'a> {
    fn new(hierarchy: &'a Hierarchy) -> Evaluation<'a> {
        let slots = hierarchy.effects().flat_map(|(_, effect)| {
            let prior = effect.prior.into_iter().flat_map(|prior| [prior.location, prior.scale]);
            prior.chain([effect.multiplier])
        });
        let formulas = &hierarchy.formulas;
        Evaluation { hierarchy, steps: formulas.program(slots), values: formulas.constants.clone() }
    }

    /// Returns each coordinate's multiplier.
    fn at(&mut self, position: &[f64]) -> Vec<f64> {
        self.values[..position.len()].copy_from_slice(position);
        self.steps.iter().for_each(|step| step.run(&mut self.values));
        let effects = self.hierarchy.effects.iter();
        effects.map(|it| it.as_ref().map_or(1.0, |it| self.values[it.multiplier])).collect()
    }
}

/// The quotient, or 0 where a multiplier has vanished.
fn over(x: f64, multiplier: f64) -> f64 {
    if multiplier.abs() > 1e-100 { x / multiplier } else { 0.0 }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

impl Centre {
    /// Of some positions in the model's own coordinates. The density is that of the states.
    pub fn of(
        hierarchy: &Hierarchy,
        own: &[Vec<f64>],
        density: &mut Mapped,
    ) -> Result<Centre, Stopped> {
        let pilot = Pilot::new(own, density)?;
        let (dimension, mut evaluation) = (hierarchy.dimension(), Evaluation::new(hierarchy));
        let valued = |position: &Vec<f64>| -> Vec<f64> {
            evaluation.at(position).iter().zip(position).map(|(by, x)| by * x).collect()
        };
        let draws: Vec<Vec<f64>> = pilot.positions.iter().map(valued).collect();
        let mut position: Vec<f64> =
            (0..dimension).map(|index| mean(draws.iter().map(|draw| draw[index]))).collect();
        let multipliers = evaluation.at(&position);
        let (mut spreads, mut widths, mut limits) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..dimension {
            let own = || pilot.positions.iter().map(|draw| draw[index]);
            let middle = mean(own());
            let spread = mean(own().map(|x| (x - middle).powi(2))).sqrt().max(1e-12);
            let mut slopes: Vec<f64> = pilot.gradients.iter().map(|it| it[index].abs()).collect();
            let half = slopes.len() / 2;
            let slope = *slopes.select_nth_unstable_by(half, f64::total_cmp).1;
            let limit = FARTHEST * own().fold(spread, |most, x| most.max(x.abs()));
            position[index] = over(position[index], multipliers[index]).clamp(-limit, limit);
            spreads.push(spread);
            widths.push(spread.min(slope.recip()));
            limits.push(limit);
        }
        Ok(Centre { position, spreads, widths, limits, draws, multipliers })
    }

    /// Pairs of points on either side, with the hyperparameters of the centre.
    fn surroundings(&self, hierarchy: &Hierarchy, pairs: usize) -> Vec<Vec<f64>> {
        let point = |index: usize| {
            let draw = &self.draws[(index / 2 + 1) * self.draws.len() / pairs - 1];
            let (sign, mut point) = ([1.0, -1.0][index % 2], self.position.clone());
            for (effect, _) in hierarchy.effects() {
                let offset = over(draw[effect], self.multipliers[effect]) - point[effect];
                let limit = 2.0 * self.limits[effect];
                point[effect] += sign * offset.clamp(-limit, limit);
            }
            point
        };
        if pairs == 0 { vec![self.position.clone()] } else { (0..2 * pairs).map(point).collect() }
    }
}

struct Fitting<'a> {
    layout: &'a Layout,
    centre: &'a Centre,
    points: Vec<Vec<f64>>,
    curvature: Curvature<'a>,
    evaluation: Evaluation<'a>,
}

impl Fitting<'_> {
    /// The messages about the effects' values, with one hyperparameter shifted and the values held.
    fn messages(
        &mut self,
        density: &mut dyn Density,
        shift: Option<(usize, f64)>,
    ) -> Result<Vec<Message>, Stopped> {
        let (layout, centre) = (self.layout, self.centre);
        let mut middle = centre.position.clone();
        shift.into_iter().for_each(|(driver, amount)| middle[driver] += amount);
        let multipliers = self.evaluation.at(&middle);
        let shifted = |point: &Vec<f64>| {
            let mut moved = middle.clone();
            for (it, _) in layout.hierarchy.effects() {
                moved[it] = point[it] * over(centre.multipliers[it], multipliers[it]);
            }
            moved
        };
        let points: Vec<Vec<f64>> = self.points.iter().map(shifted).collect();
        let mut messages = self.curvature.measure(density, &points, &centre.widths)?;
        self.evaluation.at(&shifted(&centre.position));
        eliminate(layout, centre, &self.evaluation.values, &mut messages);
        for (message, Column { effect, given }) in messages.iter_mut().zip(&layout.columns) {
            let by = multipliers[*effect];
            message.precision = over(over(message.precision, by), by);
            message.slope = over(message.slope, by);
            for (coupling, &other) in message.couplings.iter_mut().zip(given) {
                *coupling = over(over(*coupling, by), multipliers[other]);
            }
        }
        Ok(messages)
    }
}

/// How a message changes with one hyperparameter.
struct Lane {
    /// Its place among the drivers.
    driver: usize,
    /// The slope of the log precision.
    growth: f64,
    /// The derivatives that remain once the whole message has grown so.
    rest: Message,
    /// About the information on the hyperparameter that the effect would hold without this lane.
    importance: f64,
}

impl Layout {
    /// To some warm-up draws in the model's own coordinates.
    pub fn fit(&self, density: &mut dyn Density, draws: &[Vec<f64>]) -> Result<Mapping, Stopped> {
        let hierarchy = &self.hierarchy;
        let density =
            &mut Mapped { density, mapping: &mut Mapping::new(Coordinates::of_states(hierarchy)) };
        let centre = &Centre::of(hierarchy, draws, density)?;
        let curvature = Curvature::new(self);
        let each_pair = 2 * curvature.cost() * (1 + hierarchy.drivers.len());
        let pairs = (AFFORDABLE_GRADIENTS / each_pair).min(MOST_PAIRS).min(centre.draws.len());
        let (points, evaluation) =
            (centre.surroundings(hierarchy, pairs), Evaluation::new(hierarchy));
        let mut fitting = Fitting { layout: self, centre, points, curvature, evaluation };
        let messages = fitting.messages(density, None)?;
        let value_spread = |it: usize| (centre.spreads[it] * centre.multipliers[it]).abs();
        let prior_precision = |&Column { effect, .. }: &Column| {
            let scale =
                hierarchy.effect(effect).prior.map(|it| fitting.evaluation.values[it.scale]);
            scale.map_or(0.0, |scale| (scale * centre.multipliers[effect]).powi(-2))
        };
        let prior_precisions: Vec<f64> = self.columns.iter().map(prior_precision).collect();

        let mut lanes: Vec<Vec<Lane>> = messages.iter().map(|_| Vec::new()).collect();
        for (driver, &coordinate) in hierarchy.drivers.iter().enumerate() {
            let shift = SHIFT * centre.spreads[coordinate].min(1.0);
            let shifted = fitting.messages(density, Some((coordinate, shift)))?;
            for (rank, (base, mut rest)) in messages.iter().zip(shifted).enumerate() {
                let growth = (rest.precision / base.precision).ln() / shift;
                if !growth.is_finite() {
                    continue;
                }
                let shrunk = base.precision / rest.precision;
                let derivative = |new: f64, old: f64| (new * shrunk - old) / shift;
                rest.slope = derivative(rest.slope, base.slope);
                let mut squares = rest.slope.powi(2);
                for (index, coupling) in rest.couplings.iter_mut().enumerate() {
                    *coupling = derivative(*coupling, base.couplings[index]);
                    squares += (*coupling * value_spread(self.columns[rank].given[index])).powi(2);
                }
                let total = base.precision + prior_precisions[rank];
                let importance = 0.5 * (growth * base.precision / total).powi(2) + squares / total;
                let importance = importance * centre.spreads[coordinate].powi(2);
                let growth = growth.clamp(-STEEPEST, STEEPEST);
                lanes[rank].push(Lane { driver, growth, rest, importance });
                lanes[rank].sort_by(|a, b| b.importance.total_cmp(&a.importance));
                lanes[rank].truncate(LANES - 1);
            }
        }

        let mut seen = FxHashSet::default();
        let mut coordinates = self.opening(centre, &mut seen);
        for (rank, Column { effect, given }) in self.columns.iter().enumerate().rev() {
            let (own, message, lanes) = (hierarchy.effect(*effect), &messages[rank], &lanes[rank]);
            let in_lanes = |first: f64, part: &dyn Fn(&Lane) -> f64| {
                std::array::from_fn(|lane| match lane {
                    0 => first,
                    _ => lanes.get(lane - 1).map_or(0.0, part),
                })
            };
            for (index, &other) in given.iter().enumerate() {
                let coupling = message.couplings[index];
                if coupling.abs() * value_spread(other) > NEGLIGIBLE * message.precision.sqrt() {
                    let couplings = in_lanes(coupling, &|lane| lane.rest.couplings[index]);
                    coordinates.entries.push(Entry { couplings, other: other as u32 });
                }
            }
            let mut constant = |value: f64| {
                coordinates.constants.push(value);
                coordinates.constants.len() - 1
            };
            let (location, scale) = own.prior.map_or_else(
                || {
                    let scale = VAGUENESS * centre.spreads[*effect];
                    (constant(centre.position[*effect]), constant(scale))
                },
                |prior| (prior.location, prior.scale),
            );
            let slots = own.prior.iter().flat_map(|_| [location, scale]).chain([own.multiplier]);
            for slot in slots {
                coordinates.steps.extend(hierarchy.formulas.new_sources(slot, &mut seen).steps);
            }
            coordinates.elements.push(Element {
                coordinate: *effect as u32,
                slots: [location, scale, own.multiplier].map(|slot| slot as u32),
                steps_end: coordinates.steps.len() as u32,
                entries_end: coordinates.entries.len() as u32,
                drivers: in_lanes(0.0, &|lane| (lane.driver + 1) as f64).map(|it| it as u8),
                growths: in_lanes(0.0, &|lane| lane.growth),
                slopes: in_lanes(message.slope, &|lane| lane.rest.slope),
                precision: message.precision,
                centre: centre.position[*effect] * centre.multipliers[*effect],
            });
        }
        Ok(Mapping::new(coordinates.linked(hierarchy, seen))
            .tied(&hierarchy.ties, &draws[draws.len() - 1]))
    }

    /// Coordinates that so far hold only what is not standardised.
    fn opening(&self, centre: &Centre, seen: &mut FxHashSet<Slot>) -> Coordinates {
        let hierarchy = &self.hierarchy;
        let given = self.columns.iter().flat_map(|column| &column.given);
        let kept: BTreeSet<usize> = given.copied().filter(|&it| self.ranks[it] == KEPT).collect();
        let kept = kept.into_iter().map(|coordinate| Kept {
            coordinate,
            multiplier: hierarchy.effect(coordinate).multiplier,
            centre: centre.position[coordinate] * centre.multipliers[coordinate],
        });
        let kept: Vec<Kept> = kept.collect();
        let steps =
            kept.iter().flat_map(|it| hierarchy.formulas.new_sources(it.multiplier, seen).steps);
        let scale = |it: usize| if self.ranks[it] == KEPT { centre.spreads[it] } else { 1.0 };
        Coordinates {
            dimension: hierarchy.dimension(),
            scale: (0..hierarchy.dimension()).map(scale).collect(),
            constants: hierarchy.formulas.constants.clone(),
            drivers: hierarchy.drivers.iter().map(|&it| (it, centre.position[it])).collect(),
            opening_steps: steps.collect(),
            kept,
            ..Coordinates::default()
        }
    }
}
