//! Stands in for the queue in a build without the `amqp` feature. No value of these types can be made.

use std::fmt;
use std::time::Duration;

use super::{Letter, NotRenewed, Queue};
use crate::error::Error;
use crate::input::table::Body;

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Absent {}

pub(crate) use {Absent as Broker, Absent as Consumer, Absent as Delivery, Absent as Producer};

impl Absent {
    pub(crate) fn parse(_: &str) -> Result<Self, String> {
        Err("this xmlgate is built without queues; build it with the feature amqp".to_owned())
    }

    pub(super) fn without_user(&self, _: String) -> String {
        match *self {}
    }

    pub(crate) fn open(queue: &Queue) -> Result<Self, Error> {
        match queue.broker {}
    }

    pub(crate) fn send(&mut self, _: &mut [Letter<'_>], _: &mut dyn FnMut(Duration) -> bool) -> Result<(), Error> {
        match *self {}
    }

    pub(crate) fn receive(&mut self, _: u64, _: Option<Duration>, _: &dyn Fn() -> bool) -> Result<Vec<Self>, Error> {
        match *self {}
    }

    pub(crate) fn settle(&mut self, _: &[&Self]) -> bool {
        match *self {}
    }

    pub(crate) fn give_back(self, _: &[&Self], _: &mut dyn FnMut(&Self) -> bool) -> NotRenewed {
        match self {}
    }

    pub(crate) fn identifying_parts(&self) -> Vec<Vec<u8>> {
        match *self {}
    }

    pub(crate) fn id(&self) -> Option<String> {
        match *self {}
    }

    pub(crate) fn body(&self) -> &Body<'_> {
        match *self {}
    }
}

impl fmt::Display for Absent {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}
