#include "rpc/kerberos.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <string.h>

static const char *take_text(rpc_arena *arena, gss_buffer_t buffer)
{
    OM_uint32 minor;
    const char *text = rpc_arena_format(arena, "%.*s", (int)buffer->length,
                                        buffer->value ? (const char *)buffer->value : "");
    gss_release_buffer(&minor, buffer);
    return text;
}

static const char *explain(rpc_arena *arena, OM_uint32 major, OM_uint32 minor)
{
    OM_uint32 ignored, more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                       GSS_C_NO_OID, &more, &text);
    return take_text(arena, &text);
}

static OM_uint32 import_name(OM_uint32 *minor, const char *principal, gss_name_t *name)
{
    return gss_import_name(minor, &(gss_buffer_desc){strlen(principal), (char *)principal},
                           GSS_KRB5_NT_PRINCIPAL_NAME, name);
}

gss_cred_id_t rpc_kerberos_acquire(rpc_arena *arena, gss_cred_usage_t usage, const char *principal,
                                   const char *keytab, const char **why)
{
    /* A keytab's tickets stay in the process, in a cache for that principal and keytab alone. */
    gss_key_value_element_desc places[] = {
        {usage == GSS_C_ACCEPT ? "keytab" : "client_keytab", keytab},
        {"ccache", rpc_arena_format(arena, "MEMORY:rpcsim %s %s", principal ? principal : "",
                                    keytab ? keytab : "")},
    };
    gss_key_value_set_desc store = {usage == GSS_C_ACCEPT ? 1 : 2, places};
    gss_OID_set_desc mechanisms = {1, gss_mech_krb5};
    OM_uint32 major = GSS_S_COMPLETE, minor = 0;
    gss_name_t name = GSS_C_NO_NAME;
    gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
    if (principal)
        major = import_name(&minor, principal, &name);
    if (!GSS_ERROR(major))
        major =
            gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, &mechanisms, usage,
                                  keytab ? &store : GSS_C_NO_CRED_STORE, &credentials, NULL, NULL);
    if (GSS_ERROR(major))
        *why = explain(arena, major, minor);
    gss_release_name(&minor, &name);
    return credentials;
}

void rpc_kerberos_release(gss_cred_id_t credentials)
{
    OM_uint32 minor;
    if (credentials)
        gss_release_cred(&minor, &credentials);
}

static const char *take_name(rpc_arena *arena, gss_name_t name)
{
    OM_uint32 minor;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    bool shown = name && !GSS_ERROR(gss_display_name(&minor, name, &text, NULL));
    gss_release_name(&minor, &name);
    return shown ? take_text(arena, &text) : NULL;
}

const char *rpc_kerberos_owner(rpc_arena *arena, gss_cred_id_t credentials)
{
    OM_uint32 minor;
    gss_name_t name = GSS_C_NO_NAME;
    gss_inquire_cred(&minor, credentials, &name, NULL, NULL, NULL);
    return take_name(arena, name);
}

const char *rpc_kerberos_whole_name(rpc_arena *arena, const char *name)
{
    OM_uint32 minor;
    gss_name_t given = GSS_C_NO_NAME, whole = GSS_C_NO_NAME;
    if (name && !GSS_ERROR(import_name(&minor, name, &given)))
        gss_canonicalize_name(&minor, given, gss_mech_krb5, &whole);
    gss_release_name(&minor, &given);
    return take_name(arena, whole);
}
