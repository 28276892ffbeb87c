//! Tables that are indexed by a handle.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub(crate) mod sealed {
    #[expect(unnameable_types, reason = "only this crate makes handles")]
    pub trait Numbered {
        fn from_number(number: usize) -> Self;
        fn number(self) -> usize;
    }
}

/// A handle such as [`InstId`](crate::InstId) or [`TypeId`](crate::TypeId): a small number that is not used again
/// for something else, short of [`Body::renumber`](crate::Body::renumber).
pub trait Handle: Copy + sealed::Numbered {}

/// A side table. It has room for every handle up to the largest that it holds, and lists them oldest first.
#[derive(Clone)]
pub struct IdMap<K, V> {
    slots: Vec<Option<V>>,
    len: usize,
    key: PhantomData<K>,
}

impl<K: Handle, V> IdMap<K, V> {
    /// An empty table.
    pub const fn new() -> Self {
        Self { slots: Vec::new(), len: 0, key: PhantomData }
    }

    pub(crate) fn with_capacity(handles: usize) -> Self {
        Self { slots: Vec::with_capacity(handles), ..Self::new() }
    }

    /// How many entries it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether a handle has an entry.
    #[inline]
    pub fn contains_key(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    /// A handle's entry.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.slots.get(key.number())?.as_ref()
    }

    /// As [`Self::get`], to change it.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.slots.get_mut(key.number())?.as_mut()
    }

    /// Sets a handle's entry, and gives the one that it had.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let old = slot(&mut self.slots, key.number()).replace(value);
        self.len += usize::from(old.is_none());
        old
    }

    /// A handle's entry, which is made if there is none.
    #[inline]
    pub fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let slot = slot(&mut self.slots, key.number());
        self.len += usize::from(slot.is_none());
        slot.get_or_insert_with(make)
    }

    /// A handle's entry, which starts as the default.
    #[inline]
    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.get_or_insert_with(key, V::default)
    }

    /// Takes a handle's entry out.
    #[inline]
    pub fn remove(&mut self, key: K) -> Option<V> {
        self.slots.get_mut(key.number())?.take().inspect(|_| self.len -= 1)
    }

    /// Each handle and its entry.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.slots.iter().enumerate().filter_map(|(number, slot)| Some((K::from_number(number), slot.as_ref()?)))
    }

    /// As [`Self::iter`], to change the entries.
    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (K, &mut V)> {
        self.slots.iter_mut().enumerate().filter_map(|(number, slot)| Some((K::from_number(number), slot.as_mut()?)))
    }

    /// The handles that have an entry.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> {
        self.iter().map(|(key, _)| key)
    }

    /// The entries.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.slots.iter().flatten()
    }

    /// As [`Self::values`], to change them.
    pub fn values_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut V> {
        self.slots.iter_mut().flatten()
    }

    /// Takes out each entry that `keeps` refuses.
    pub fn retain(&mut self, mut keeps: impl FnMut(K, &mut V) -> bool) {
        for (number, slot) in self.slots.iter_mut().enumerate() {
            self.len -= usize::from(slot.take_if(|value| !keeps(K::from_number(number), value)).is_some());
        }
    }

    /// Adds an entry under a new handle, which makes the table an arena. Nothing may be inserted into an arena.
    #[inline]
    pub(crate) fn push(&mut self, value: V) -> K {
        self.len += 1;
        self.slots.push(Some(value));
        K::from_number(self.slots.len() - 1)
    }

    /// How many handles an arena has given out.
    pub(crate) fn handles(&self) -> usize {
        self.slots.len()
    }

    /// An empty side table that need not grow for any handle that an arena has given out.
    pub(crate) fn side_table<T>(&self) -> IdMap<K, T> {
        IdMap { slots: std::iter::repeat_with(|| None).take(self.slots.len()).collect(), ..IdMap::new() }
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.slots.reserve(more);
    }

    /// Gives the entries of an arena the lowest handles, in this order, and maps each old handle to its new one.
    /// It moves them in place, since fresh memory costs a page fault for every few.
    pub(crate) fn reorder(&mut self, order: &[K]) -> IdMap<K, K> {
        let mut new = self.side_table();
        new.extend(order.iter().copied().zip((0..).map(K::from_number)));
        let mut pending = new.clone();
        for at in 0..self.slots.len() {
            // Each swap brings one entry home, and the one that stood there here.
            let mut home = pending.remove(K::from_number(at));
            while let Some(next) = home {
                self.slots.swap(at, next.number());
                home = pending.remove(next);
            }
        }
        self.slots.truncate(order.len());
        new
    }

    /// A new handle that acts as one whose entry was removed.
    pub(crate) fn push_removed(&mut self) -> K {
        self.slots.push(None);
        K::from_number(self.slots.len() - 1)
    }
}

#[inline]
fn slot<V>(slots: &mut Vec<Option<V>>, number: usize) -> &mut Option<V> {
    #[cold]
    fn grow<V>(slots: &mut Vec<Option<V>>, number: usize) {
        // Handles mostly come in ascending order, so a few more save the next calls.
        slots.resize_with(number + 1 + 256 / size_of::<Option<V>>().max(1), || None);
    }
    if number >= slots.len() {
        grow(slots, number);
    }
    &mut slots[number]
}

impl<K: Handle, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Handle + fmt::Debug, V: fmt::Debug> fmt::Debug for IdMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<K: Handle, V> Extend<(K, V)> for IdMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| _ = self.insert(key, value));
    }
}

impl<K: Handle, V> FromIterator<(K, V)> for IdMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<K: Handle, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.get(key).unwrap_or_else(|| missing())
    }
}

impl<K: Handle, V> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        self.get_mut(key).unwrap_or_else(|| missing())
    }
}

#[cold]
fn missing() -> ! {
    panic!("a handle was used that has no entry, or whose item was removed")
}

/// A set of handles. It has room for every handle up to the largest that it holds, and lists them oldest first.
#[derive(Clone)]
pub struct IdSet<K>(IdMap<K, ()>);

impl<K: Handle> IdSet<K> {
    /// An empty set.
    pub const fn new() -> Self {
        Self(IdMap::new())
    }

    /// Whether it holds a handle.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.0.contains_key(key)
    }

    /// Adds a handle, and tells whether it is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        self.0.insert(key, ()).is_none()
    }

    /// Takes a handle out, and tells whether it was there.
    #[inline]
    pub fn remove(&mut self, key: K) -> bool {
        self.0.remove(key).is_some()
    }

    /// How many handles it holds.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The handles.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = K> {
        self.0.keys()
    }
}

impl<K: Handle> Default for IdSet<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Handle + fmt::Debug> fmt::Debug for IdSet<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl<K: Handle> Extend<K> for IdSet<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| _ = self.insert(key));
    }
}

impl<K: Handle> FromIterator<K> for IdSet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        Self(keys.into_iter().map(|key| (key, ())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InstId;

    #[test]
    fn a_table_counts_its_entries() {
        let [near, far] = [1, 5000].map(InstId::at);
        let mut table = IdMap::from_iter([(far, 'a'), (near, 'b'), (far, 'c')]);
        assert_eq!((table.len(), Vec::from_iter(table.iter())), (2, vec![(near, &'b'), (far, &'c')]));
        assert_eq!(*table.get_or_insert_with(near, || 'd'), 'b');
        assert_eq!((table.remove(near), table.remove(near), table.len()), (Some('b'), None, 1));
        table.retain(|_, &mut letter| letter != 'c');
        assert!(table.is_empty() && table.get(InstId::at(1 << 30)).is_none());
    }

    #[test]
    fn an_arena_gives_no_handle_twice() {
        let mut arena = IdMap::<InstId, _>::new();
        let removed = arena.push('a');
        arena.remove(removed);
        let added = arena.push('b');
        assert_eq!((arena.get(removed), arena.get(added)), (None, Some(&'b')));
    }

    #[test]
    fn reordering_closes_gaps_and_follows_cycles() {
        let mut arena = IdMap::<InstId, _>::new();
        let old = ['a', 'b', 'c', 'd', 'e', 'f'].map(|letter| arena.push(letter));
        arena.retain(|_, letter| !"ae".contains(*letter));
        let new = arena.reorder(&[5, 3, 2, 1].map(|at| old[at]));
        assert_eq!((String::from_iter(arena.values()), arena.handles()), ("fdcb".into(), 4));
        assert_eq!((arena[new[old[1]]], new.get(old[0])), ('b', None));
    }
}
