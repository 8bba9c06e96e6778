//! Definitions that [`Symbols`](crate::symbols::Symbols) traces, each with the scope around it.

use std::sync::Arc;

use unweaken_lang::{Kind, Node};

use super::{Library, Query};
use crate::inventory::scope::{Definition, Scope};
use crate::inventory::sources::Source;
use crate::symbols::Origin;

impl Library<'_> {
    /// The production code behind a decorator, wrapper or assertion function, as a test spells it:
    /// `retrying` or `util.retrying`. There is none unless its file or the use of its name changed.
    /// A test's subject is production code too, so ask only about what stands around a check.
    pub fn in_production(
        &self,
        from: &Scope,
        callee: &Node,
        arity: Option<usize>,
    ) -> Option<Definition> {
        let spelled = crate::symbols::spelling(callee)?;
        let origin = match callee.span() {
            span if span.is_empty() => self.symbols.resolve(&from.source, &spelled),
            span => self.symbols.resolve_at(&from.source, span.start, &spelled),
        };
        let Origin::Project { path, .. } = &origin else { return None };
        let is_in_play =
            self.horizon.changed.contains(path) || self.horizon.wanted.contains(callee.last_name());
        (is_in_play && !self.roles.of(path).is_test_code())
            .then(|| self.definition(&origin, arity))?
    }

    pub(super) fn qualified(
        &self,
        from: &Scope,
        offset: Option<usize>,
        qualifier: &str,
        query: Query,
    ) -> Option<Definition> {
        let name =
            self.may_be_elsewhere(query.name).then(|| format!("{qualifier}.{}", query.name))?;
        self.on_test_side(from, offset, Query { name: &name, ..query })
    }

    /// In a test's own file, its scopes alone say what is in sight.
    pub(super) fn in_other_file(
        &self,
        from: &Scope,
        offset: Option<usize>,
        query: Query,
    ) -> Option<Definition> {
        self.on_test_side(from, offset, query).filter(|it| it.scope.source.path != from.source.path)
    }

    pub(super) fn on_test_side(
        &self,
        from: &Scope,
        offset: Option<usize>,
        query: Query,
    ) -> Option<Definition> {
        let is_test_code = |path: &str| self.roles.of(path).is_test_code();
        let key = (from.source.path.clone(), offset, query.name.to_owned());
        let origin = self
            .test_side
            .get(&key, || self.symbols.resolve_among_tests(&from.source, offset, query.name));
        let Origin::Project { path, .. } = &origin else { return None };
        is_test_code(path).then(|| self.definition(&origin, query.arity))?
    }

    pub fn definition(&self, origin: &Origin, arity: Option<usize>) -> Option<Definition> {
        let (source, nodes) = self.symbols.definitions(origin)?;
        let fits = |node: &&Node| {
            node.as_function().is_some_and(|it| Some(it.parameters.kids().len()) == arity)
        };
        let node = nodes.iter().rev().find(fits).or(nodes.last())?;
        let scope = self.scope_around(&source, node);
        let node = match (node.as_assign(), node.as_pair()) {
            // The value of `a, b = pair` is not the value of either.
            (Some(assign), _) if matches!(assign.target.kind(), Kind::List | Kind::Map) => {
                return None;
            }
            (_, Some(entry)) if entry.value.is(Kind::Lambda) => {
                let parts = vec![Node::name(entry.key), entry.value.clone()];
                Node::at(Kind::Assign, "let", parts, node.span())
            }
            _ => node.clone(),
        };
        Some(Definition { node, scope })
    }

    fn scope_around(&self, source: &Arc<Source>, node: &Node) -> Arc<Scope> {
        let key = |class: Option<usize>| (source.path.clone(), class);
        let mut scope = self.scopes.get(&key(None), || Scope::of_file(source));
        let holds = |class: &&Node| {
            class.is(Kind::Class)
                && class.span() != node.span()
                && class.span().contains(&node.span().start)
        };
        loop {
            let class = scope.definitions().map(|(_, class)| class).find(holds).cloned();
            let Some(class) = class else { return scope };
            let body = class.as_class().unwrap_or_default().body;
            let inner =
                self.scopes.get(&key(Some(class.span().start)), || scope.inner(body, &class));
            if Arc::ptr_eq(&inner, &scope) {
                return scope;
            }
            scope = inner;
        }
    }
}
