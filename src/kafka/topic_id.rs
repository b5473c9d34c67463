//! Asks a broker for a topic's id. rdkafka does not wrap that call, so this is the crate's only unsafe code.
#![allow(unsafe_code)]

use std::{
    ffi::{CString, c_char},
    ptr::NonNull,
    time::Duration,
};

use rdkafka::{
    ClientContext,
    bindings::*,
    client::Client,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
};

use crate::ledger::TopicId;

/// One of librdkafka's objects, with the function that frees it.
struct Owned<T>(NonNull<T>, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    /// `object` must be null, or be the caller's to pass to `free`.
    unsafe fn new(object: *mut T, free: unsafe extern "C" fn(*mut T)) -> KafkaResult<Self> {
        let object = NonNull::new(object).ok_or(failure(RDKafkaErrorCode::OperationTimedOut))?;
        Ok(Self(object, free))
    }

    fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` was given the object to free, and nothing else frees it.
        unsafe { self.1(self.get()) }
    }
}

fn failure(code: impl Into<RDKafkaErrorCode>) -> KafkaError {
    KafkaError::MetadataFetch(code.into())
}

fn check(code: rd_kafka_resp_err_t) -> KafkaResult<()> {
    if code == rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR {
        Ok(())
    } else {
        Err(failure(code))
    }
}

/// None if the broker is too old to give one. With no `broker`, librdkafka chooses.
pub fn fetch<C: ClientContext>(
    client: &Client<C>,
    broker: Option<i32>,
    topic: &str,
    timeout: Duration,
) -> KafkaResult<Option<TopicId>> {
    let (name, millis) = (CString::new(topic)?, timeout.as_millis() as i32);
    let mut complaint = [0 as c_char; 128];
    let (text, room) = (complaint.as_mut_ptr(), complaint.len());
    // SAFETY: the client outlives every object made here, and librdkafka copies what it is given.
    // The description and its parts belong to `event`, and are read only while that lives.
    unsafe {
        let client = client.native_ptr();
        let operation = rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS;
        let options = rd_kafka_AdminOptions_new(client, operation);
        let options = Owned::new(options, rd_kafka_AdminOptions_destroy)?;
        check(rd_kafka_AdminOptions_set_request_timeout(options.get(), millis, text, room))?;
        if let Some(broker) = broker {
            check(rd_kafka_AdminOptions_set_broker(options.get(), broker, text, room))?;
        }
        let topics = rd_kafka_TopicCollection_of_topic_names([name.as_ptr()].as_mut_ptr(), 1);
        let topics = Owned::new(topics, rd_kafka_TopicCollection_destroy)?;
        let queue = Owned::new(rd_kafka_queue_new(client), rd_kafka_queue_destroy)?;
        rd_kafka_DescribeTopics(client, topics.get(), options.get(), queue.get());
        // The request's own timeout comes first, and gives an event too.
        let event = rd_kafka_queue_poll(queue.get(), 2 * millis);
        let event = Owned::new(event, rd_kafka_event_destroy)?;
        check(rd_kafka_event_error(event.get()))?;

        let (result, mut count) = (rd_kafka_event_DescribeTopics_result(event.get()), 0);
        let descriptions = rd_kafka_DescribeTopics_result_topics(result, &mut count);
        if count == 0 {
            return Err(failure(RDKafkaErrorCode::UnknownTopicOrPartition));
        }
        check(rd_kafka_error_code(rd_kafka_TopicDescription_error(*descriptions)))?;
        let id = rd_kafka_TopicDescription_topic_id(*descriptions);
        let high = u128::from(rd_kafka_Uuid_most_significant_bits(id) as u64);
        let low = u128::from(rd_kafka_Uuid_least_significant_bits(id) as u64);
        Ok(Some(TopicId(high << 64 | low)).filter(|id| id.0 != 0))
    }
}
