/* Collectives for drivers. Each opens with an agreement, which any failure on any rank also ends
 * in, so the blocking part that follows is entered by all ranks or by none. */
#include "dataservice/protocol.h"
#include "runtime/transport.h"

#include <weir/collective.h>

enum subject {
    SUBJECT_STATUS,
    SUBJECT_BROADCAST,
    SUBJECT_SUM,
    SUBJECT_MAXIMUM,
    SUBJECTS
};

static weir_status agree_on(weir_session *session, enum subject subject, int64_t size)
{
    return protocol_agree(session->data->protocol, (uint64_t)size * SUBJECTS + subject);
}

weir_status weir_agree(weir_session *session, weir_status status)
{
    data_fail(session->data, status);
    return agree_on(session, SUBJECT_STATUS, 0);
}

weir_status weir_broadcast(weir_session *session, void *data, int64_t bytes)
{
    weir_status status = agree_on(session, SUBJECT_BROADCAST, bytes);
    if (status == WEIR_OK)
        transport_broadcast(session->transport, 0, data, bytes);
    return status;
}

weir_status weir_sum(weir_session *session, int64_t *values, int64_t count)
{
    weir_status status = agree_on(session, SUBJECT_SUM, count);
    if (status == WEIR_OK)
        transport_reduce(session->transport, TRANSPORT_SUM, values, count);
    return status;
}

weir_status weir_maximum(weir_session *session, int64_t *values, int64_t count)
{
    weir_status status = agree_on(session, SUBJECT_MAXIMUM, count);
    if (status == WEIR_OK)
        transport_reduce(session->transport, TRANSPORT_MAXIMUM, values, count);
    return status;
}
