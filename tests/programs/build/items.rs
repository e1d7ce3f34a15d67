//! A program's module: its types, constants, functions and impls, and the kernel.

use crate::generator::{Access, Callee, Generator};
use crate::types::{Ty, U32, UNIT, Variant, list};

const ITEMS: &str = include_str!("items.txt");

impl Generator {
    pub(crate) fn module(&mut self) -> String {
        let needs =
            [("8", "Int8"), ("16", "Int16"), ("i64", "Int64"), ("u64", "Int64"), ("f64", "F64")];
        let is_used = |end| self.numbers.iter().any(|ty| ty.to_string().ends_with(end));
        let needs =
            needs.iter().filter(|it| is_used(it.0)).map(|it| format!("volten::Feature::{}", it.1));
        let mut text = "use crate::common::{mix, note, pick, pick_mut};\n".to_owned();
        text += &format!("pub const FEATURES: &[volten::Feature] = &[{}];\n", list(needs));
        let (number, array) = (self.ty(), self.array());
        let constant =
            self.pick(&[Ty::Tuple(vec![number.clone(), array.clone()]), number, array.clone()]);
        text += &self.fill("const C: $t0 = $k0;\n", std::slice::from_ref(&constant));
        self.declare("C", &constant, Access::Read);
        self.compounds.push(array);
        let record = self.types(&mut text);
        let items = ITEMS.replace('\r', "");
        let items = items.split("\n\n").skip(1).filter_map(|it| it.split_once("=> "));
        let mut items: Vec<_> = items.collect();
        for _ in 0..2 {
            let (item, forms) = items.swap_remove(self.rng.u32(..items.len() as u32) as usize);
            text += &self.item(item, forms.trim_end(), &record);
        }
        text + &self.kernel()
    }

    fn array(&mut self) -> Ty {
        let element = self.ty();
        let most = if element.variants().is_empty() { 4 } else { 2 };
        Ty::Array(element.into(), self.rng.u32(2..=most) as usize)
    }

    /// Declares the compound types, and returns the struct.
    fn types(&mut self, text: &mut String) -> Ty {
        let [a, b, c] = [self.number(true), self.ty(), self.ty()];
        let variant = |g: &mut Self, path: &str, fields: &[&Ty]| {
            let fields = fields.iter().copied().cloned().collect();
            Variant { path: path.into(), bracket: g.pick(&['(', '{']), fields }
        };
        let record = Ty::Named("Record", vec![variant(self, "Record", &[&a, &b, &a])]);
        let shapes = [("Shape::Dot", &[&c][..]), ("Shape::Line", &[&c, &a]), ("Shape::Empty", &[])];
        let shape = Ty::Named("Shape", shapes.map(|it| variant(self, it.0, it.1)).into());
        let modes = ["Mode::Low", "Mode::Mid", "Mode::High"].map(|it| variant(self, it, &[]));
        let result = Ty::Result(a.clone().into(), self.pick(&[a.clone(), c.clone()]).into());
        let sum = self.pick(&[shape.clone(), shape, Ty::Named("Mode", modes.into()), result]);
        for ty in [&record, &sum] {
            let parts =
                list(ty.variants().iter().map(|it| it.spell(it.fields.iter().map(Ty::to_string))));
            let declaration = match ty {
                Ty::Named("Record", _) => {
                    format!("struct {parts}{}", if parts.ends_with(')') { ";" } else { "" })
                }
                Ty::Named("Shape", _) => {
                    format!("enum Shape {{ {} }}", parts.replace("Shape::", ""))
                }
                Ty::Named(..) => {
                    *text +=
                        "#[derive(Clone, Copy, PartialEq)]\nenum Mode { Low, Mid = 5, High }\n";
                    self.offer("2($e1 == $p1)  ($e1 as $t0)", &[a.clone(), ty.clone(), Ty::Bool]);
                    continue;
                }
                _ => continue,
            };
            *text += &format!("#[derive(Clone, Copy)]\n{declaration}\n#[volten::function]\n");
            let (name, hash) = (ty.to_string().to_lowercase(), ty.digest_fields("a"));
            *text += &format!("fn hash_{name}(a: {ty}) -> u32 {{ {hash} }}\n");
        }
        let some = self.pick(&[a.clone(), a.clone(), b, record.clone()]);
        self.compounds.extend([record.clone(), sum, Ty::Option(some.into())]);
        let last = [self.array(), self.array(), Ty::Tuple(vec![self.ty(), a])];
        let last = self.pick(&last);
        self.compounds.push(last);
        record
    }

    /// Makes `forms` available. A leading digit gives the type of a form's result.
    fn offer(&mut self, forms: &str, types: &[Ty]) {
        for form in forms.split("  ") {
            let rest = form.trim_start_matches(|c: char| c.is_ascii_digit());
            let mut types = types.to_vec();
            types[0] = types[form[..form.len() - rest.len()].parse().unwrap_or(0)].clone();
            let (form, iterations) = (rest.into(), self.iterations);
            self.scope.callees.push(Callee { form, types, iterations });
        }
    }

    fn item(&mut self, item: &str, forms: &str, record: &Ty) -> String {
        let (int, fields) = (self.number(true), record.variants().remove(0));
        let results = [self.ty(), self.number(true), Ty::Option(int.clone().into())];
        let (result, slice) = (self.pick(&results), Ty::Slice(int.clone().into()));
        let first = fields.fields[0].clone();
        let types = [result, record.clone(), self.ty(), int, UNIT, U32, first, Ty::Bool, slice];
        let item = item.replace('~', if fields.bracket == '{' { "f" } else { "" });
        let mut text = String::new();
        (self.fuel, self.iterations) = (2, 0);
        for (index, piece) in item.split('@').enumerate() {
            text += &if index % 2 == 0 {
                self.fill(piece, &types)
            } else {
                self.scoped(|g| g.function(piece, &types))
            };
        }
        self.offer(forms, &types);
        text
    }

    fn function(&mut self, signature: &str, types: &[Ty]) -> String {
        let (base, mut result) = (self.scope.vars.len(), &types[0]);
        for word in signature.split(' ') {
            let (name, digit) = word.split_at(word.len() - 1);
            let ty = &types[usize::from(digit.as_bytes()[0] - b'0')];
            match (name.strip_prefix("&mut."), name.strip_prefix('&')) {
                _ if name.is_empty() => result = ty,
                (Some(name), _) => self.declare(&format!("(*{name})"), ty, Access::Write),
                (_, Some(name)) => self.declare(&format!("(*{name})"), ty, Access::Read),
                _ => self.declare(name, ty, Access::Read),
            }
        }
        self.body(result, base, 1)
    }

    fn kernel(&mut self) -> String {
        let (words, base) = (Ty::Array(U32.into(), 4), self.scope.vars.len());
        self.declare("k", &U32, Access::Read);
        self.declare("input", &words, Access::Read);
        self.declare("(*table)", &Ty::Slice(U32.into()), Access::Read);
        let mut text = "#[volten::kernel]
            pub fn program(k: u32, #[each] input: [u32; 4], table: &[u32]) -> [u32; 4] "
            .to_owned();
        text += &self.begin(&words, base);
        (self.fuel, self.iterations, self.scope.depth) = (0, 0, 1);
        // Every type starts with a value that differs between threads.
        let numbers = self.numbers[1..].iter().enumerate().map(|(i, ty)| match ty {
            Ty::Float(_) => (format!("(input[{}] % 512) as $t0 * 0.25 - 64.0", i % 4), ty.clone()),
            Ty::Int("u64" | "i64") => {
                (format!("(input[{}] as $t0) << 32 | hash as $t0", i % 4), ty.clone())
            }
            _ => (format!("input[{}] as $t0", i % 4), ty.clone()),
        });
        let compounds = self.compounds.iter().map(|ty| ("$e0".to_owned(), ty.clone()));
        for (value, ty) in numbers.chain(compounds).collect::<Vec<_>>() {
            let name = self.name("v");
            text += &self.define(&name, &format!("let mut {name} = {value};\n"), &ty);
        }
        self.fuel = 9;
        while self.fuel > 0 {
            text += &self.statement();
        }
        for callee in self.scope.callees.clone() {
            let Some(call) = self.call(&callee) else { continue };
            if callee.types[0] == UNIT {
                text += &format!("{call};\n");
            } else {
                let name = self.name("v");
                text += &format!("let {name} = {call};\n");
                self.declare(&name, &callee.types[0], Access::Read);
            }
        }
        text + &self.end(&words, base) + "\n"
    }
}
