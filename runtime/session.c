/* The part of a session that every layer may read. */
#include "runtime/session.h"

const weir_resources *weir_session_resources(const weir_session *session)
{
    return &session->resources;
}
