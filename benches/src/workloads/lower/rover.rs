//! A rover that looks for food on a map: 100 lines of code, with the usual parts of the language.

pub(super) const SIDE: i32 = 32;

#[derive(Clone, Copy)]
struct Point {
    x: i32,
    y: i32,
}

#[volten::function]
impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

enum Ground {
    Open,
    Wall,
    Food(u32),
    Slope { push: Point, cost: u32 },
}

struct Rover {
    at: Point,
    heading: u32,
    energy: u32,
    meals: [u32; 4],
}

#[volten::function]
fn hash(mut word: u32) -> u32 {
    word = (word ^ word >> 16).wrapping_mul(0x45d9_f3b1);
    word = (word ^ word >> 13).wrapping_mul(0x2c9e_7a6b);
    word ^ word >> 15
}

#[volten::function]
fn direction(heading: u32) -> Point {
    let sign = if heading & 2 == 0 { 1 } else { -1 };
    if heading & 1 == 0 { Point { x: sign, y: 0 } } else { Point { x: 0, y: sign } }
}

#[volten::function]
fn ground(map: &[u32], at: Point) -> Option<Ground> {
    if !(0..SIDE).contains(&at.x) || !(0..SIDE).contains(&at.y) {
        return None;
    }
    let word = map[(at.y * SIDE + at.x) as usize];
    Some(match word % 16 {
        0 | 1 => Ground::Wall,
        2..=4 => Ground::Food(word >> 28),
        5 => Ground::Slope { push: direction(word >> 8), cost: word >> 30 },
        _ => Ground::Open,
    })
}

#[volten::function]
impl Rover {
    fn new(seed: u32) -> Self {
        let [x, y] = [seed as i32 & (SIDE - 1), (seed >> 8) as i32 & (SIDE - 1)];
        Self { at: Point { x, y }, heading: seed >> 30, energy: 30, meals: [0; 4] }
    }

    fn steer(&mut self, map: &[u32]) {
        let mut best = (0, self.heading);
        for heading in 0..4 {
            if let Some(Ground::Food(amount)) = ground(map, self.at + direction(heading))
                && amount > best.0
            {
                best = (amount, heading);
            }
        }
        self.heading = best.1;
    }

    fn step(&mut self, map: &[u32], luck: u32) -> Option<()> {
        let next = self.at + direction(self.heading);
        let mut cost = 1;
        match ground(map, next)? {
            Ground::Open => self.at = next,
            Ground::Wall => self.heading = (self.heading + 1 + luck % 3) % 4,
            Ground::Food(amount) => {
                self.at = next;
                self.energy = (self.energy + amount / 4).min(50);
                self.meals[amount as usize / 4] += 1;
            }
            Ground::Slope { push, cost: more } => {
                self.at = next + push;
                cost += more;
            }
        }
        self.energy = self.energy.checked_sub(cost)?;
        Some(())
    }
}

#[volten::kernel]
pub(super) fn roam<const STEPS: u32>(#[each] seed: u32, map: &[u32]) -> u32 {
    let (mut rover, mut luck) = (Rover::new(seed), seed);
    for time in 0..STEPS {
        luck = hash(luck ^ time);
        if luck.is_multiple_of(4) {
            rover.steer(map);
        }
        if rover.step(map, luck >> 2).is_none() {
            break;
        }
    }
    let eaten = rover.meals.iter().enumerate().map(|(size, count)| count << (6 * size));
    eaten.sum::<u32>() ^ hash((rover.at.x * SIDE + rover.at.y) as u32) ^ rover.energy
}
